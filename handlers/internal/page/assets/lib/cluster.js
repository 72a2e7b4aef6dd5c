// Reads the totals that every view needs, and remembers them while the page is open.

import { get, list } from "./api.js";
import { amountIn, inOrder } from "./format.js";

/** @import {Scalars} from "./wire.js" */
/** @import {Caller, Role} from "./wire-roles.js" */
/** @typedef {{name: string, total: number, allocated: number, offered: number}} Resource */
/** @typedef {Awaited<ReturnType<typeof readCluster>>} Cluster */
/** @typedef {{time: number, fullness: Map<string, number>, shares: Map<string, number>}} Sample */

const mostSamples = 300;

/** @type {Sample[]} */
let samples = [];

/** @param {string} role */
export const parentOf = (role) => role.slice(0, Math.max(role.lastIndexOf("/"), 0));

/** @template T @param {T[]} items @param {(item: T) => number} valueOf */
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** Puts each role right after its parent. @param {{role: string}} a @param {{role: string}} b */
export const treeOrder = (a, b) => (a.role.replaceAll("/", "\0") < b.role.replaceAll("/", "\0") ? -1 : 1);

/** The keys under a prefix, without it. None is a framework's, since those may be switched off. @param {string} prefix */
async function metrics(prefix) {
  /** @type {Scalars} */
  const snapshot = await get("metrics/snapshot", { prefix });
  return Object.fromEntries(Object.entries(snapshot).map(([key, value]) => [key.slice(prefix.length), value ?? 0]));
}

export async function readCluster() {
  // One call goes first, so that a browser that needs credentials asks for them once.
  /** @type {Caller} */
  const caller = await get("v1/whoami");
  const [totals, agents, tasks, roles] = await Promise.all([metrics("allocator/mesos/resources/"), metrics("master/slaves_"), metrics("master/tasks_"), list("roles")]);
  const top = roles.items.filter(({ role }) => !parentOf(role));
  const resources = resourcesOf(totals, top);
  remember(resources, roles.items);
  return {
    caller,
    resources,
    roles: roles.items.toSorted(treeOrder),
    samples,
    agents: agents.active + agents.inactive + agents.unreachable,
    unreachable: agents.unreachable,
    running: tasks.staging + tasks.starting + tasks.running + tasks.killing,
    waiting: sum(top, (role) => role.pending_tasks),
  };
}

/** @param {Record<string, number>} totals @param {Role[]} top @returns {Resource[]} */
function resourcesOf(totals, top) {
  const names = Object.keys(totals).filter((key) => key.endsWith("/total") && totals[key] > 0).map((key) => key.replace(/\/total$/, ""));
  return inOrder(names).map((name) => ({
    name,
    total: totals[`${name}/total`],
    allocated: sum(top, (role) => amountIn(role.allocated, name)),
    offered: sum(top, (role) => amountIn(role.offered, name)),
  }));
}

/** @param {Resource[]} resources @param {Role[]} roles */
function remember(resources, roles) {
  const time = Date.now();
  // The latest sample stands in until a whole step has passed, so that the samples stay few and evenly spread.
  const [first, previous, latest] = [samples[0], samples.at(-2), samples.at(-1)];
  if (previous && latest && latest.time - previous.time < (2 * (time - first.time)) / mostSamples) samples.pop();
  if (samples.length >= mostSamples) samples = samples.filter((_, i) => i % 2 === 0);
  samples.push({
    time,
    fullness: new Map(resources.map(({ name, total, allocated }) => [name, allocated / total])),
    shares: new Map(roles.filter((role) => role.dominant_share > 0).map((role) => [role.role, role.dominant_share])),
  });
}
