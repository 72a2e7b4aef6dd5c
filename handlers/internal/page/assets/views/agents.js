// What is on each machine.

import { list, now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { amountIn, bundle, count, partOf, span, title } from "../lib/format.js";
import { href, param } from "../lib/route.js";
import { meter } from "../parts/charts.js";
import { caveat, choice, heading, matching, paged, pairs, search, tag, tags } from "../parts/layout.js";
import { devices, load } from "../parts/machines.js";
import { readWaiting } from "../parts/queue.js";
import { welcome } from "../parts/welcome.js";

/** @import {Agent, Task} from "../lib/wire.js" */
/** @typedef {Map<string | undefined, Task[]>} Holds */

/** @type {[value: string, text: string, test: (agent: Agent, holds: Holds) => boolean][]} */
const filters = [
  ["", "All agents", () => true],
  ["gpus", "With a free GPU", (agent) => agent.reachable && (agent.gpus_available ?? []).includes(1)],
  ["idle", "Idle", (agent) => load(agent) === 0],
  ["held", "Held", (agent, holds) => holds.has(agent.id)],
  ["reserved", "With reservations", (agent) => Object.keys(agent.reserved).length > 0],
  ["maintenance", "With maintenance", (agent) => agent.maintenance !== undefined],
  ["disabled", "With disabled GPUs", (agent) => agent.disabled_gpus.length > 0],
  ["down", "Inactive or unreachable", (agent) => !agent.active || !agent.reachable],
];

/** @type {import("./all.js").View} */
export async function agents(cluster) {
  if (cluster.agents === 0) return () => welcome(false);
  const [all, pending] = await Promise.all([list("agents"), readWaiting()]);
  const holds = Map.groupBy(pending.items, (task) => task.hold_agent_id);
  /** @type {import("../parts/layout.js").Column<Agent>[]} */
  const columns = [
    { name: "Agent", kind: "name", cell: (agent) => [agent.hostname, h("small", {}, about(agent).join(" · "))] },
    ...cluster.resources.map(({ name }) => ({ name: title(name), kind: "metered", cell: (/** @type {Agent} */ agent) => use(agent, name) })),
    { name: "State", kind: "wide", cell: (agent) => state(agent, holds.get(agent.id)?.[0]) },
    { name: "", kind: "number", cell: (agent) => h("a.button.small", { href: href("tasks", { agent: agent.id }) }, "Tasks") },
  ];
  return () => {
    const [, , test] = filters.find(([value]) => value === param("show")) ?? filters[0];
    const shown = matching(all.items.filter((agent) => test(agent, holds)), (agent) => [agent.hostname, agent.reason, ...about(agent)]);
    return [
      heading("Agents", `${count(cluster.agents, "machine")}, with a block for each GPU.`,
        search("Search names and attributes"), choice("show", "Agents to show", filters.map(([value, text]) => [value, text]))),
      h("section.card", {}, paged(shown, { columns, key: ({ id }) => id }, caveat(all))),
    ];
  };
}

/** @param {Agent} agent */
const about = ({ id, hostname, attributes }) => [...(id === hostname ? [] : [id]), ...pairs(attributes)];

/** @param {Agent} agent @param {string} name */
function use(agent, name) {
  const total = amountIn(agent.resources, name), allocated = amountIn(agent.allocated, name);
  return total > 0 && [
    h("div.use", {}, partOf(name, allocated, total)),
    (name === "gpus" && devices(agent)) || meter({ total, allocated, offered: amountIn(agent.offered, name) }),
  ];
}

/** @param {Agent} agent @param {Task | undefined} holder */
function state(agent, holder) {
  const notes = [
    !agent.reachable && tag("Unreachable", "bad"),
    !agent.active && tag("Inactive", "warn"),
    agent.disabled_gpus.length > 0 && tag(`GPU ${agent.disabled_gpus.join(", ")} disabled`, "bad"),
    agent.maintenance && maintenance(agent.maintenance),
    holder && tag(`Held for ${holder.id}`, "warn"),
    ...Object.entries(agent.reserved).map(([role, resources]) => tag(`Reserved for ${role}: ${bundle(resources)}`, "info")),
  ].filter(Boolean);
  return [tags(notes.length > 0 ? notes : tag("Active", "good")), agent.reason && h("small", {}, agent.reason)];
}

/** @param {NonNullable<Agent["maintenance"]>} window */
function maintenance({ start, duration_seconds = Infinity }) {
  const toStart = Date.parse(start) - now(), toEnd = toStart + duration_seconds * 1000;
  if (toStart > 0) return tag(`Maintenance in ${span(toStart)}`, "info");
  if (toEnd <= 0) return tag("Maintenance over");
  return tag(toEnd === Infinity ? "In maintenance" : `In maintenance, ${span(toEnd)} left`, "warn");
}
