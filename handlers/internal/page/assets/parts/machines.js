// Agents at a glance: their GPUs, and how full their fullest resource is.

import { h } from "../lib/dom.js";
import { amountIn, number, percent } from "../lib/format.js";
import { meter } from "./charts.js";
import { link } from "./layout.js";

/** @import {Agent} from "../lib/wire.js" */

const mostNamed = 7;

/** @type {[name: string, most: number][]} */
const bands = [["Over 90% full", Infinity], ["75 to 90%", 0.9], ["50 to 75%", 0.75], ["25 to 50%", 0.5], ["Up to 25%", 0.25], ["Idle", 0]];

/** @param {Agent} agent */
export function devices({ gpus_available: free, disabled_gpus: disabled }) {
  if (!free) return undefined;
  const texts = free.map((part, i) => `GPU ${i}: ${disabled.includes(i) ? "disabled" : `${percent(1 - part)} taken`}`);
  return h("div.devices", { role: "img", "aria-label": texts.join(", ") },
    free.map((part, i) => h(disabled.includes(i) ? "i.device.disabled" : "i.device", { "--at": 1 - part, title: texts[i] })));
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
  const loads = agents.filter((agent) => agent.reachable).map(load);
  return h("div.bands", {}, bands.map(([name, most], i) => {
    const size = loads.filter((part) => part <= most && part > (bands[i + 1]?.[1] ?? -1)).length;
    return [h("span", {}, name), meter({ total: loads.length, allocated: size }), h("span.number", {}, number(size))];
  }));
}
