// Reads past use from the usage history, in hours.

import { get, now } from "./api.js";
import { lineage, sum } from "./cluster.js";
import { amountIn, isBytes, title } from "./format.js";

/** @import {UsageGroup} from "./wire-roles.js" */

const dayLength = 86_400_000;

/** The UTC dates that end with today's. @param {number} length */
export const lastDays = (length) => Array.from({ length }, (_, i) => new Date(now() - (length - 1 - i) * dayLength).toISOString().slice(0, 10));

/** @param {string[]} days @param {string} groupBy */
export async function readHistory(days, groupBy) {
  /** @type {{groups: UsageGroup[]}} */
  const { groups } = await get("v1/usage/history", { from: days[0], to: days.at(-1), group_by: groupBy });
  return groups;
}

/** The groups of each role's subtree. All of them are under "". @template {{key: {role: string}}} T @param {T[]} groups */
export function bySubtree(groups) {
  /** @type {Map<string, T[]>} */
  const subtrees = new Map();
  for (const group of groups) {
    for (const role of ["", ...lineage(group.key.role)]) {
      const members = subtrees.get(role) ?? [];
      members.push(group);
      subtrees.set(role, members);
    }
  }
  return subtrees;
}

/** @param {UsageGroup[]} groups @param {string} name */
export const hours = (groups, name) => sum(groups, (group) => amountIn(group.resource_seconds, name)) / 3600 / (isBytes(name) ? 1024 : 1);

/** @param {string} name */
export const hoursUnit = (name) => (isBytes(name) ? `${title(name)} GiB-hours` : `${title(name).replace(/PUs$/, "PU")}-hours`);
