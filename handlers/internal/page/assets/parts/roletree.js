// Who has what: a table of roles, with use against due and quota.

import { now } from "../lib/api.js";
import { treeOrder } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { amount, amountIn, bundle, clock, number, percent, scalar, title } from "../lib/format.js";
import { hoursUnit } from "../lib/hours.js";
import { href, param } from "../lib/route.js";
import { difference, overFirst, pastDays, underFirst } from "../lib/standing.js";
import { meter } from "./charts.js";
import { choice } from "./filters.js";
import { tag, tags } from "./layout.js";

/** @import {Resource} from "../lib/cluster.js" */
/** @import {Standing, Standings} from "../lib/standing.js" */

const modelPrefix = "gpus@", mostUsers = 3, freshFor = 10_000;

const orders = [
  { value: "name", text: "By name", compare: treeOrder },
  { value: "under", text: "Most under first", compare: underFirst },
  { value: "over", text: "Most over first", compare: overFirst },
];

/** @param {string} usual the order when the address names none */
const orderOf = (usual) => orders.find(({ value }) => value === (param("sort") || usual)) ?? orders[0];

/** A menu shows its first option until another is chosen. @param {string} usual */
export const orderChoice = (usual) => choice("sort", "Order of roles",
  orders.toSorted((a, b) => Number(b.value === usual) - Number(a.value === usual)).map(({ value, text }) => [value, text]));

/** @param {Standing[]} standings @param {string} usual */
export const ordered = (standings, usual) => standings.toSorted((a, b) => orderOf(usual).compare(a, b) || treeOrder(a, b));

/** Whether the order parts children from their parents. @param {string} usual */
export const isFlat = (usual) => orderOf(usual) !== orders[0];

/** @param {string} role @param {boolean} flat whether its parent may be out of sight @param {import("../lib/dom.js").Child} content */
export function branch(role, flat, content) {
  const depth = flat ? 0 : role.split("/").length - 1;
  return h(depth > 0 ? "div.branch.child" : "div.branch", { "--depth": depth }, h("div", {}, content));
}

/** @param {Resource[]} resources @param {boolean} flat @param {boolean} full @returns {import("./tables.js").Layout<Standing>} */
export const roleLayout = (resources, flat, full) => ({
  key: ({ role }) => role,
  columns: [
    { name: "Role", kind: "name", cell: (role) => branch(role.role, flat, about(role, flat)) },
    ...resources.map((resource) => ({ name: title(resource.name), kind: "metered standing", cell: (/** @type {Standing} */ role) => use(role, resource, resources) })),
    { name: `Past ${pastDays} days`, kind: "number", cell: pastUse },
    ...(full ? [{ name: "Share ÷ weight", kind: "number", cell: dominantShare }] : []),
    { name: "Waiting", kind: "number", cell: waiting },
  ],
});

/** @param {Standing} role @param {boolean} flat */
function about({ role, weight, users, starved, beyond, limits }, flat) {
  const people = users.slice(0, mostUsers).join(", ") + (users.length > mostUsers ? ` and ${number(users.length - mostUsers)} more` : "");
  const notes = [weight !== 1 && `weight ${weight}`, people].filter(Boolean);
  return [
    h("a", { href: href("what-if", { role }), "aria-label": role, title: `Try a change to ${role}` }, flat ? role : role.split("/").at(-1)),
    notes.length > 0 && h("small", { title: users.join(", ") }, notes.join(" · ")),
    (starved || beyond.length > 0) && tags(starved && tag("Starved", "bad"),
      beyond.map((name) => tag(`Over its limit of ${bundle({ [name]: limits[name] })}`, "bad"))),
  ];
}

const none = () => h("span.quiet", {}, "–");

/** @param {Standing} role */
const pastUse = ({ past }) => (past ? [percent(past.part), h("small", {}, `${number(past.hours)} ${hoursUnit(past.name).replace(/hours$/, "h")}`)] : none());

/** Past use has a share only where `usage_half_life` makes it count. @param {Standing} role */
const dominantShare = ({ dominant_share, past_share }) => [percent(dominant_share), past_share > 0 && h("small", {}, `past ${percent(past_share)}`)];

/** @param {Standing} role */
const waiting = ({ role, pending_tasks }) => (pending_tasks > 0 ? h("a.badge", { href: href("waiting", { role }) }, number(pending_tasks)) : none());

/** @param {Standing} role @param {Resource} resource @param {Resource[]} resources all of the cluster's */
function use(role, { name, total }, resources) {
  const { share } = role, allocated = amountIn(role.allocated, name), due = share && amountIn(share.due, name), gap = share ? difference(share, name) : 0;
  const marks = [due !== undefined && due + allocated > 0 && `due ${amount(name, due)}`, ...bounds(role, name)];
  return [
    h("div.use", {}, h("span", {}, amount(name, allocated)),
      gap !== 0 && h(gap > 0 ? "span.change.warn" : "span.change.bad", {}, `${amount(name, Math.abs(gap))} ${gap > 0 ? "over" : "under"}`)),
    meter({ total, allocated, due: gap === 0 ? undefined : due, offered: amountIn(role.offered, name), guarantee: scalar(role.guarantees, name), limit: scalar(role.limits, name) }),
    line(marks),
    name === "gpus" && modelsOf(role, resources).map((model) =>
      line([`${model.slice(modelPrefix.length)}: ${number(amountIn(role.consumed, model))}`, ...bounds(role, model)])),
  ];
}

/** It breaks between its parts rather than within one. @param {(string | false)[]} parts */
const line = (parts) => h("small", {}, parts.filter(Boolean).map((part, i, all) => [h("span", {}, part, i < all.length - 1 && " ·"), " "]));

/** @param {Standing} role @param {string} name */
function bounds(role, name) {
  const guarantee = amountIn(role.guarantees, name), limit = scalar(role.limits, name);
  return [guarantee > 0 && `min ${amount(name, guarantee)}`, limit !== undefined && `max ${amount(name, limit)}`];
}

/** The GPU models in a role's quota. A custom resource of such a name has a column of its own. @param {Standing} role @param {Resource[]} resources */
const modelsOf = ({ guarantees, limits }, resources) =>
  Object.keys({ ...guarantees, ...limits }).filter((key) => key.startsWith(modelPrefix) && !resources.some(({ name }) => name === key));

/** What the marks mean, and what is missing from the table. @param {Standings} standings */
export const roleKey = ({ shares, users, past }) => h("div.key", {},
  h("ul.legend", {}, [["allocated", "In use"], ["offered", "Offered"], ["due", "Due"], ["guarantee", "Guarantee (min)"], ["limit", "Limit (max)"]].map(
    ([kind, text]) => h("li", {}, h(`i.swatch.${kind}`), text))),
  h("p", {}, dueNote(shares), users.failure && " Users could not be read.", past.failure && " Past use could not be read."));

/** @param {Standings["shares"]} shares */
function dueNote({ value, failure }) {
  if (!value) return failure ? h("span.change.warn", {}, "What is due could not be read, so over and under are missing.") : "Working out what is due…";
  const old = now() - Date.parse(value.asOf) > freshFor;
  return `Due is what a role would hold if today's tasks were placed afresh${old ? `, as of ${clock(value.asOf)}` : ""}. A starved role waits and holds nothing.`;
}
