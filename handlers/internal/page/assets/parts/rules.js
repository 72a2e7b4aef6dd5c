// The house rules of the roles that have any.

import { h } from "../lib/dom.js";
import { bundle, count, span } from "../lib/format.js";
import { card } from "./layout.js";
import { table } from "./tables.js";

/** @import {Role} from "../lib/wire-roles.js" */

const mostRows = 50;

/** @param {number | undefined} seconds */
const time = (seconds) => (seconds ? span(seconds * 1000) : "–");

/** @type {import("./tables.js").Column<Role>[]} */
const columns = [
  { name: "Role", kind: "name", cell: ({ role }) => role },
  { name: "Default time limit", kind: "number", cell: ({ rules }) => time(rules?.default_time_limit_seconds) },
  { name: "Longest time limit", kind: "number", cell: ({ rules }) => time(rules?.max_time_limit_seconds) },
  { name: "Waiting per user", kind: "number", cell: ({ rules }) => (rules?.max_waiting_tasks_per_user ? count(rules.max_waiting_tasks_per_user, "task") : "–") },
  { name: "Most that one user holds", kind: "amounts", cell: ({ rules }) => bundle(rules?.limits_per_user ?? {}) || "–" },
];

/** @param {Role[]} roles */
export function houseRules(roles) {
  const ruled = roles.filter(({ rules }) => rules);
  return ruled.length > 0 && card("House rules", h("small", {}, "They cover a role's children too"),
    table(ruled.slice(0, mostRows), { columns, key: ({ role }) => role }),
    ruled.length > mostRows && h("div.foot", {}, `The first ${mostRows} of ${count(ruled.length, "role")}. Search for others.`));
}
