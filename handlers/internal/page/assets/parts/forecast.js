// Who would gain and lose by a change.

import { treeOrder } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { amount, amountIn, bundle, count, number, title } from "../lib/format.js";
import { paged } from "./tables.js";

/** @import {Forecast, Outlook} from "../lib/wire-roles.js" */

/** @param {Forecast} forecast @param {string[]} names of resources */
export function forecastTable({ roles, preempted }, names) {
  /** @param {Outlook} role */
  const moves = (role) => Number(bundle(role.settled_without.allocated) !== bundle(role.settled.allocated));
  /** @type {import("./tables.js").Column<Outlook>[]} */
  const columns = [
    { name: "Role", kind: "name", cell: ({ role }) => role },
    ...names.map((name) => ({ name: title(name), kind: "number", cell: (/** @type {Outlook} */ role) => shift(role, name) })),
    { name: "Waiting", kind: "number", cell: waiting },
  ];
  return paged(roles.toSorted((a, b) => moves(b) - moves(a) || treeOrder(a, b)), { columns, key: ({ role }) => role }, [
    h("b", {}, !roles.some(moves) && "This moves nothing among today's tasks. ", `The next run would evict ${preempted.length > 0 ? count(preempted.length, "task") : "nothing"}. `),
    "The table compares today's tasks placed afresh without the change and with it.",
  ]);
}

/** @param {Outlook} role */
const waiting = ({ settled_without: { pending_tasks: from }, settled: { pending_tasks: to } }) =>
  h("span.quiet", {}, from !== to && `${number(from)} → `, number(to));

/** @param {Outlook} role @param {string} name */
function shift({ current, settled_without, settled }, name) {
  const [held, from, to] = [current, settled_without, settled].map(({ allocated }) => amountIn(allocated, name));
  return [
    from === to ? h("span.quiet", {}, amount(name, to)) : [
      h(to > from ? "span.change.good" : "span.change.bad", {}, (to > from ? "+" : "−") + amount(name, Math.abs(to - from))),
      h("small", {}, `${amount(name, from)} → ${amount(name, to)}`),
    ],
    held !== from && h("small", {}, `holds ${amount(name, held)} now`),
  ];
}
