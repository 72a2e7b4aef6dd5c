// Finds agents, and says how each stands.

import { list, now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bundle, span } from "../lib/format.js";
import { param } from "../lib/route.js";
import { choice, matching, search } from "./filters.js";
import { tag, tags } from "./layout.js";
import { taskLink } from "./links.js";
import { load, naturalOrder } from "./machines.js";

/** @import {Agent} from "../lib/wire.js" */

/** @type {[value: string, text: string, test: (agent: Agent) => boolean][]} */
const filters = [
  ["", "All agents", () => true],
  ["gpus", "With a free GPU", (agent) => agent.free_gpus > 0],
  ["idle", "Idle", (agent) => load(agent) === 0],
  ["held", "Held", (agent) => agent.held_for !== undefined],
  ["reserved", "With reservations", (agent) => Object.keys(agent.reserved).length > 0],
  ["maintenance", "With maintenance", (agent) => agent.maintenance !== undefined],
  ["disabled", "With disabled GPUs", (agent) => agent.disabled_gpus.length > 0],
  ["faults", "With faults", (agent) => agent.faults !== undefined],
  ["runners", "That run commands", (agent) => agent.runner !== undefined],
  ["down", "Taking no work", (agent) => agent.closed !== undefined],
];

export async function readAgents() {
  const all = await list("agents");
  return { ...all, items: all.items.toSorted(naturalOrder) };
}

export const agentControls = () => [search("Search names and attributes", true), choice("show", "Agents to show", filters.map(([value, text]) => [value, text]))];

/** Those that the controls let through. @param {Agent[]} agents */
export function chosenAgents(agents) {
  const [, , test] = filters.find(([value]) => value === param("show")) ?? filters[0];
  return matching(agents.filter(test), ({ id, hostname, reason }) => [id, hostname, reason], {
    fieldsOf: ({ id, hostname }) => ({ id, hostname, agents: [id, hostname] }),
    labelsOf: ({ attributes }) => attributes,
  });
}

/** An agent as operators have left it, without what it has found wrong with itself. @param {Agent} agent @returns {import("../lib/wire.js").Drain} */
export const drainOf = (agent) => agent.drain ?? agent;

/** What keeps work off an agent. @param {Agent} agent */
export const obstacles = (agent) => [
  !agent.reachable && tag("Unreachable", "bad"),
  agent.clearing ? tag("Stopping commands", "warn") : !drainOf(agent).active && tag("Drained", "warn"),
  agent.closed === "whitelist" && tag("Not on the whitelist", "warn"),
  agent.faults && tag("Reports a fault", "bad"),
  agent.disabled_gpus.length > 0 && tag(`GPU ${agent.disabled_gpus.join(", ")} disabled`, "bad"),
  agent.maintenance && maintenance(agent.maintenance),
  ...Object.entries(agent.reserved).map(([role, resources]) => tag(`Reserved for ${role}: ${bundle(resources)}`, "info")),
].filter(Boolean);

/** @param {Agent} agent */
export function agentState(agent) {
  const { held_for = [], runner, reason } = agent;
  const notes = [...obstacles(agent), ...held_for.map((task) => h("span.tag.warn", {}, "Held for ", taskLink(task)))];
  return [
    tags(notes.length > 0 ? notes : tag("Active", "good"), runner && tag(runner.user ? `Runs commands of ${runner.user}` : "Runs commands")),
    reason && h("small", {}, reason),
  ];
}

/** @param {NonNullable<Agent["maintenance"]>} window */
function maintenance({ start, duration_seconds = Infinity }) {
  const toStart = Date.parse(start) - now(), toEnd = toStart + duration_seconds * 1000;
  if (toStart > 0) return tag(`Maintenance in ${span(toStart)}`, "info");
  if (toEnd <= 0) return tag("Maintenance over");
  return tag(toEnd === Infinity ? "In maintenance" : `In maintenance, ${span(toEnd)} left`, "warn");
}
