// Agents at a glance: their GPUs, and how full their fullest resource is.

import { h } from "../lib/dom.js";
import { amountIn, number, percent } from "../lib/format.js";
import { href } from "../lib/route.js";
import { meter } from "./charts.js";
import { agentLink, taskQuery } from "./links.js";
import { readPlaced } from "./stays.js";

/** @import {Agent, Stay} from "../lib/wire.js" */
/** @typedef {ReturnType<typeof gpusOf>[number]} GPU */

const mostNamed = 7;

/** @type {[name: string, most: number][]} */
const bands = [["Over 90% full", Infinity], ["75 to 90%", 0.9], ["50 to 75%", 0.75], ["25 to 50%", 0.5], ["Up to 25%", 0.25], ["Idle", 0]];

const collator = new Intl.Collator("en", { numeric: true });

/** Puts node-2 before node-10. @param {Agent} a @param {Agent} b */
export const naturalOrder = (a, b) => collator.compare(a.hostname, b.hostname) || collator.compare(a.id, b.id);

/** @param {Agent} agent @param {Stay[]} placed */
export const gpusOf = ({ gpus_available: free = [], gpus_offered: offered = [], disabled_gpus: disabled, closed, free_gpus }, placed) => free.map((part, index) => ({
  index, closed, noneFree: free_gpus === 0, disabled: disabled.includes(index), offered: offered[index] ?? 0,
  taken: Math.round((1 - part - (offered[index] ?? 0)) * 1000) / 1000,
  holders: placed.filter((stay) => stay.gpu_indices.includes(index)),
}));

/** @param {GPU} gpu */
export function gpuWords({ closed, noneFree, disabled, taken, offered }) {
  if (disabled) return "disabled";
  const parts = [taken > 0 && `${percent(taken)} taken`, offered > 0 && (offered < 1 ? `${percent(offered)} on offer` : "on offer")];
  const idle = closed ? "idle, and takes no work" : "idle, but held, reserved or short of CPUs or memory";
  return parts.filter(Boolean).join(", ") || (noneFree ? idle : "free");
}

/** @param {Stay} stay */
export const holderWords = ({ id, user, role }) => `${id} (${user ? `${user}, ` : ""}${role})`;

/** A block that one task has leads to that task. @param {GPU} gpu */
export function device(gpu) {
  const { index, holders } = gpu, title = [`GPU ${index}: ${gpuWords(gpu)}`, ...holders.map(holderWords)].join(" · ");
  const look = { title, "aria-label": title, "--at": gpu.taken, "--offered": gpu.offered }, kind = gpu.disabled ? "device.disabled" : "device";
  return holders.length === 1 ? h(`a.${kind}`, { ...look, href: href("task", taskQuery(holders[0])), tabindex: -1 }) : h(`i.${kind}`, { ...look, role: "img" });
}

/** @param {Agent} agent @param {Stay[]} placed */
export const devices = (agent, placed) => agent.gpus_available && h("div.devices", {}, gpusOf(agent, placed).map(device));

/** The largest part of any of its resources that tasks hold. @param {Agent} agent */
export const load = ({ allocated, resources }) =>
  Math.max(0, ...Object.keys(allocated).map((name) => amountIn(allocated, name) / (amountIn(resources, name) || 1)));

/** Returns what says who is on the GPUs of one of these agents. @param {Agent[]} agents */
export const readHolders = (agents) => readPlaced(agents.filter((agent) => agent.gpus_available).map(({ id }) => id));

/** @param {Agent[]} agents */
export function machines(agents) {
  if (agents.length <= mostNamed) {
    const placedOn = readHolders(agents);
    return h("div.machines", {}, agents.toSorted(naturalOrder).map((agent) =>
      [h("span.name", {}, agentLink(agent.id, agent.hostname)), devices(agent, placedOn(agent.id)) ?? meter({ total: 1, allocated: load(agent) })]));
  }
  const loads = agents.filter((agent) => agent.reachable).map(load);
  return h("div.bands", {}, bands.map(([name, most], i) => {
    const size = loads.filter((part) => part <= most && part > (bands[i + 1]?.[1] ?? -1)).length;
    return [h("span", {}, name), meter({ total: loads.length, allocated: size }), h("span.number", {}, number(size))];
  }));
}
