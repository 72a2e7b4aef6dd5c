// What is on each machine.

import { h } from "../lib/dom.js";
import { amountIn, count, number, partOf, title } from "../lib/format.js";
import { param } from "../lib/route.js";
import { exactly } from "../lib/search.js";
import { agentControls, agentState, chosenAgents, readAgents } from "../parts/agentlist.js";
import { meter } from "../parts/charts.js";
import { someOf } from "../parts/filters.js";
import { heading, link, opener, pairs } from "../parts/layout.js";
import { joined } from "../parts/links.js";
import { machine } from "../parts/machine.js";
import { devices, readHolders } from "../parts/machines.js";
import { caveat, paged, pageOf } from "../parts/tables.js";
import { welcome } from "../parts/welcome.js";

/** @import {Agent, Stay} from "../lib/wire.js" */

/** @type {import("./all.js").View} */
export async function agents(cluster) {
  if (cluster.agents === 0) return () => welcome(false);
  const all = await readAgents();
  const placedOn = readHolders(pageOf(chosenAgents(all.items)));
  /** @type {import("../parts/tables.js").Column<Agent>[]} */
  const columns = [
    { name: "Agent", kind: "name", cell: (agent) => [agent.hostname, h("small", {}, about(agent))] },
    ...cluster.resources.map(({ name }) => ({ name: title(name), kind: "metered", cell: (/** @type {Agent} */ agent) => use(agent, name, placedOn(agent.id)) })),
    { name: "State", kind: "wide", cell: agentState },
    { name: "", kind: "number", cell: ({ id }) => opener("open", id, "Details") },
  ];
  /** @param {Agent} agent */
  const below = (agent) => agent.id === param("open") && h("div.machine", {},
    machine(agent, placedOn(agent.id), cluster.caller),
    h("p", {}, joined([link("Its tasks", "tasks", { agent: agent.id }), link("Its schedule", "schedule", { q: exactly("id", agent.id) })])));
  return () => {
    const shown = chosenAgents(all.items), free = shown.reduce((total, agent) => total + agent.free_gpus, 0);
    return [
      heading("Agents", `${someOf(shown.length, all.items.length, "machine")}${shown.some((agent) => agent.gpus_available) ? `, with ${count(free, "free GPU")}` : ""}.`, agentControls()),
      h("section.card.agents", {}, paged(shown, { columns, key: ({ id }) => id, below }, caveat(all))),
    ];
  };
}

/** @param {Agent} agent */
const about = ({ id, hostname, attributes }) => joined([id !== hostname && id, ...pairs(attributes).map((q) => link(q, "agents", { q }))]);

/** @param {Agent} agent @param {string} name @param {Stay[]} placed */
function use(agent, name, placed) {
  const total = amountIn(agent.resources, name), allocated = amountIn(agent.allocated, name), offered = amountIn(agent.offered, name);
  return total > 0 && [
    h("div.use", {}, partOf(name, allocated, total), name === "gpus" && offered > 0 && h("small", {}, `${number(offered)} on offer`)),
    (name === "gpus" && devices(agent, placed)) || meter({ total, allocated, offered }),
  ];
}
