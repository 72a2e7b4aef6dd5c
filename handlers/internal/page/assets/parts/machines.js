// Agents at a glance: their GPUs, and a map of them all.

import { h } from "../lib/dom.js";
import { amountIn, percent } from "../lib/format.js";
import { meter } from "./charts.js";
import { link } from "./layout.js";

/** @import {Agent} from "../lib/wire.js" */

const mostNamed = 7, mostCells = 2000;

/** @param {Agent} agent */
export function devices({ gpus_available: free }) {
  if (!free) return undefined;
  const texts = free.map((part, i) => `GPU ${i}: ${percent(1 - part)} taken`);
  return h("div.devices", { role: "img", "aria-label": texts.join(", ") }, free.map((part, i) => h("i.device", { "--at": 1 - part, title: texts[i] })));
}

/** The largest part of any of its resources that tasks hold. @param {Agent} agent */
export const load = ({ allocated, resources }) =>
  Math.max(0, ...Object.keys(allocated).map((name) => amountIn(allocated, name) / (amountIn(resources, name) || 1)));

/** @param {Agent[]} agents */
export function machines(agents) {
  if (agents.length <= mostNamed) {
    return h("div.machines", {}, agents.map((agent) =>
      [h("span.name", {}, link(agent.hostname, "agents", { q: agent.id })), devices(agent) ?? meter({ total: 1, allocated: load(agent) })]));
  }
  const step = Math.ceil(agents.length / mostCells), cells = agents.toSorted((a, b) => load(b) - load(a)).filter((_, i) => i % step === 0);
  return [
    h("div.map", { "--size": `${Math.min(36, Math.floor(Math.sqrt(50_000 / cells.length)))}px`, "aria-hidden": "true" },
      cells.map((agent) => h(agent.reachable ? "i.cell" : "i.cell.bad", { "--at": load(agent), title: `${agent.hostname}: ${percent(load(agent))}` }))),
    h("small", {}, `A square for ${step > 1 ? `every ${step} agents` : "each agent"}, fullest first.`),
  ];
}
