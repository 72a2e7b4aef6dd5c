// Reads the totals that every view needs, and remembers them while the page is open.

import { get, isLimited, kept, list } from "./api.js";
import { amountIn, inOrder } from "./format.js";

/** @import {Scalars} from "./wire.js" */
/** @import {Caller, Role} from "./wire-roles.js" */
/** @typedef {{name: string, total: number, allocated: number, offered: number}} Resource */
/** @typedef {Awaited<ReturnType<typeof readTotals>>} Cluster */
/** @typedef {{time: number, fullness: Map<string, number>, shares: Map<string, number>}} Sample */

const mostSamples = 300;
/** The totals are kept for less than a poll's pause, so that only searches and links reuse them. */
const keepTotalsFor = 1500, keepCallerFor = 60_000;
/** A rate limit leaves few calls, and the view's own matter more. */
const keepLimitedMetricsFor = 20_000;

/** @type {Sample[]} */
let samples = [];

/** @param {string} role */
export const parentOf = (role) => role.slice(0, Math.max(role.lastIndexOf("/"), 0));

/** A role's ancestors from the top down, and itself. @param {string} role */
export const lineage = (role) => role.split("/").map((_, i, parts) => parts.slice(0, i + 1).join("/"));

/** @template T @param {T[]} items @param {(item: T) => number} valueOf */
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);

/** Puts each role right after its parent. @param {{role: string}} a @param {{role: string}} b */
export const treeOrder = (a, b) => (a.role.replaceAll("/", "\0") < b.role.replaceAll("/", "\0") ? -1 : 1);

/** The keys under a prefix, without it. None is a framework's, since those may be switched off. @param {string} prefix */
async function metrics(prefix) {
  /** @type {Scalars} */
  const snapshot = await kept(prefix, () => get("metrics/snapshot", { prefix }), () => (isLimited() ? keepLimitedMetricsFor : 0));
  return Object.fromEntries(Object.entries(snapshot).map(([key, value]) => [key.slice(prefix.length), value ?? 0]));
}

export const readCluster = () => kept("cluster", readTotals, () => keepTotalsFor);

async function readTotals() {
  // One call goes first, so that a browser that needs credentials asks for them once.
  const roles = await list("roles");
  const [caller, totals, agents, tasks] = await Promise.all([
    /** @type {Promise<Caller>} */ (kept("caller", () => get("v1/whoami"), () => keepCallerFor)),
    metrics("allocator/mesos/resources/"), metrics("master/slaves_"), metrics("master/tasks_"),
  ]);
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
