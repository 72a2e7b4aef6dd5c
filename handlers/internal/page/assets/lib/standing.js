// Works out where each role stands: against its due, against its limit, and in the past week.

import { get } from "./api.js";
import { latest } from "./background.js";
import { amountIn } from "./format.js";
import { bySubtree, hours, lastDays, readHistory } from "./hours.js";

/** @import {Cluster} from "./cluster.js" */
/** @import {Role, Share} from "./wire-roles.js" */
/** @typedef {{name: string, hours: number, part: number}} Past */
/** @typedef {ReturnType<ReturnType<typeof readStandings>>} Standings */

/**
 * `under` and `over` are its largest differences from its due, as parts of the cluster. A starved role waits and holds nothing.
 * @typedef {Role & {share?: Share, under: number, over: number, starved: boolean, beyond: string[], users: string[], past?: Past}} Standing
 */

export const pastDays = 7;

/** These go through every task or read the server's disk, so not at every poll. */
const keepUsersFor = 15_000, keepPastFor = 30_000;

/** What a role holds beyond its due. Both are of one moment, which may be earlier than the poll's. @param {Share} share @param {string} name */
export const difference = ({ allocated, due }, name) => Math.round((amountIn(allocated, name) - amountIn(due, name)) * 1000) / 1000;

/** Starts the reads, and returns what puts together those that have ended. @param {Cluster} cluster */
export function readStandings({ roles, resources }) {
  const shares = latest("shares", readShares), users = latest("users", readUsers, keepUsersFor);
  const past = latest("past", () => readPast(resources.map(({ name }) => name)), keepPastFor);
  /** @param {Role} role @returns {Standing} */
  function standing(role) {
    const share = shares.value?.byRole.get(role.role), parts = share ? resources.map(({ name, total }) => difference(share, name) / total) : [];
    return {
      ...role,
      share,
      under: -Math.min(0, ...parts),
      over: Math.max(0, ...parts),
      starved: role.pending_tasks > 0 && !Object.values(role.allocated).some(Boolean),
      beyond: Object.keys(role.limits).filter((name) => amountIn(role.consumed, name) > amountIn(role.limits, name)),
      users: users.value?.get(role.role) ?? [],
      past: past.value?.get(role.role),
    };
  }
  return () => ({ standings: roles.map(standing), shares, users, past });
}

async function readShares() {
  /** @type {Share[]} */
  const all = [];
  for (;;) {
    /** @type {{as_of: string, total: number, roles: Share[]}} */
    const { as_of, total, roles } = await get("v1/shares", { limit: "10000", offset: String(all.length) });
    all.push(...roles);
    if (all.length >= total || roles.length === 0) return { asOf: as_of, byRole: new Map(all.map((share) => [share.role, share])) };
  }
}

/** Those whose tasks run or wait in each subtree, with the most tasks first. */
async function readUsers() {
  /** @type {{groups: {key: {role: string, user: string}, tasks: number}[]}} */
  const { groups } = await get("v1/usage", { group_by: "role,user", state: "active" });
  const subtrees = bySubtree(groups.filter(({ key }) => key.user).sort((a, b) => b.tasks - a.tasks));
  return new Map([...subtrees].map(([role, own]) => [role, [...new Set(own.map(({ key }) => key.user))]]));
}

/** Each subtree's use of the first of the resources that it has used. @param {string[]} names */
async function readPast(names) {
  const groups = await readHistory(lastDays(pastDays), "role"), totals = names.map((name) => hours(groups, name));
  return new Map([...bySubtree(groups)].map(([role, own]) =>
    [role, names.map((name, i) => ({ name, hours: hours(own, name), part: hours(own, name) / totals[i] })).find((past) => past.hours > 0)]));
}

/** @param {Standing} role */
export const isShort = ({ starved, under }) => starved || under > 0;

/** Those that are starved, then from the most under to the most over. @param {Standing} a @param {Standing} b */
export const underFirst = (a, b) => Number(b.starved) - Number(a.starved) || b.under - a.under || a.over - b.over;

/** @param {Standing} a @param {Standing} b */
export const overFirst = (a, b) => b.over - a.over || underFirst(b, a);
