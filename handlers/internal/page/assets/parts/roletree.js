// Who has what: the role tree, and dominant shares over time.

import { parentOf } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { amount, amountIn, clock, number, percent, scalar, title } from "../lib/format.js";
import { href } from "../lib/route.js";
import { canvas, colours, coloursOf, legend, meter, plot, roundUp, trace } from "./charts.js";
import { nothing } from "./layout.js";

/** @import {Cluster, Resource} from "../lib/cluster.js" */
/** @import {Role} from "../lib/wire-roles.js" */

const modelPrefix = "gpus@";

/** @param {string} role @param {boolean} flat whether its parent may be out of sight */
export function branch(role, flat) {
  const parts = flat ? [role] : role.split("/");
  return h(parts.length > 1 ? "a.branch.child" : "a.branch",
    { "--depth": parts.length - 1, href: href("what-if", { role }), "aria-label": role, title: `Try a change to ${role}` }, parts.at(-1));
}

/** @param {Resource[]} resources @param {boolean} flat @returns {import("./layout.js").Layout<Role>} */
export const roleLayout = (resources, flat) => ({
  key: ({ role }) => role,
  columns: [
    { name: "Role", kind: "name", cell: ({ role }) => branch(role, flat) },
    ...resources.map((resource) => ({ name: title(resource.name), kind: "metered", cell: (/** @type {Role} */ role) => use(role, resource, resources) })),
    { name: "Weight", kind: "number", cell: (role) => String(role.weight) },
    { name: "Share ÷ weight", kind: "number", cell: (role) => percent(role.dominant_share) },
    { name: "Waiting", kind: "number", cell: waiting },
  ],
});

/** @param {Role} role */
const waiting = ({ role, pending_tasks }) =>
  pending_tasks > 0 ? h("a.badge", { href: href("waiting", { role }) }, number(pending_tasks)) : h("span.quiet", {}, "–");

/** @param {Role} role @param {Resource} resource @param {Resource[]} resources all of the cluster's */
function use(role, { name, total }, resources) {
  const allocated = amountIn(role.allocated, name), guarantee = scalar(role.guarantees, name), limit = scalar(role.limits, name);
  return [
    h("div.use", {}, amount(name, allocated), h("small", {}, bounds(role, name))),
    meter({ total, allocated, offered: amountIn(role.offered, name), guarantee, limit }),
    name === "gpus" && modelsOf(role, resources).map((model) =>
      h("small", {}, `${model.slice(modelPrefix.length)}: ${number(amountIn(role.consumed, model))} · ${bounds(role, model)}`)),
  ];
}

/** @param {Role} role @param {string} name */
function bounds(role, name) {
  const guarantee = scalar(role.guarantees, name), limit = scalar(role.limits, name);
  return [guarantee && `min ${amount(name, guarantee)}`, limit !== undefined && `max ${amount(name, limit)}`].filter(Boolean).join(" · ");
}

/** The GPU models in a role's quota. A custom resource of such a name has a column of its own. @param {Role} role @param {Resource[]} resources */
const modelsOf = ({ guarantees, limits }, resources) =>
  Object.keys({ ...guarantees, ...limits }).filter((key) => key.startsWith(modelPrefix) && !resources.some(({ name }) => name === key));

export const meterKey = () => h("ul.legend", {},
  [["allocated", "In use"], ["offered", "Offered"], ["guarantee", "Guarantee (min)"], ["limit", "Limit (max)"]].map(
    ([kind, text]) => h("li", {}, h(`i.swatch.${kind}`), text)));

/** The largest shares among one role's children, since only siblings compete. @param {Cluster} cluster @param {string} parent */
export function shares({ roles, samples }, parent) {
  const siblings = roles.filter(({ role }) => parentOf(role) === parent);
  const largest = new Set(siblings.toSorted((a, b) => b.dominant_share - a.dominant_share).slice(0, colours));
  const shown = siblings.filter((role) => largest.has(role));
  if (shown.length === 0) return nothing("No shares yet", "A role appears with its first framework, quota or weight.");
  const top = roundUp(Math.max(...shown.flatMap(({ role }) => samples.map((sample) => sample.shares.get(role) ?? 0))));
  const palette = coloursOf(shown.map(({ role }) => role));
  const lines = shown.map(({ role }, i) => h("path.line", { "--colour": palette[i], d: trace(samples, (sample) => (sample.shares.get(role) ?? 0) / top) }));
  return h("div.body", {},
    plot(canvas(lines), [top, top / 2, 0].map((share) => `${number(share * 100)}%`), [clock(samples[0].time), "now"]),
    legend(shown.map((role) => ({ name: role.role, value: percent(role.dominant_share) })), palette));
}
