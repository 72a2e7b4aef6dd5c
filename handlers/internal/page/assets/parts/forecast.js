// Who would gain and lose by a change.

import { treeOrder } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { amount, amountIn, bundle, count, number, title } from "../lib/format.js";
import { paged } from "./layout.js";

/** @import {Forecast, Outlook} from "../lib/wire-roles.js" */

/** @param {Forecast} forecast @param {string[]} names of resources */
export function forecastTable({ roles, preempted }, names) {
  /** @param {Outlook} role */
  const moves = (role) => Number(bundle(role.current.allocated) !== bundle(role.settled.allocated));
  /** @type {import("./layout.js").Column<Outlook>[]} */
  const columns = [
    { name: "Role", kind: "name", cell: ({ role }) => role },
    ...names.map((name) => ({ name: title(name), kind: "number", cell: (/** @type {Outlook} */ role) => shift(role, name) })),
    { name: "Waiting", kind: "number", cell: ({ current, settled }) => h("span.quiet", {}, `${number(current.pending_tasks)} → ${number(settled.pending_tasks)}`) },
  ];
  return paged(roles.toSorted((a, b) => moves(b) - moves(a) || treeOrder(a, b)), { columns, key: ({ role }) => role }, [
    h("b", {}, `The next run would evict ${preempted.length > 0 ? count(preempted.length, "task") : "nothing"}. `),
    "The table goes from now to where today's tasks would stand if placed afresh.",
  ]);
}

/** @param {Outlook} role @param {string} name */
function shift({ current, settled }, name) {
  const from = amountIn(current.allocated, name), to = amountIn(settled.allocated, name);
  if (from === to) return h("span.quiet", {}, amount(name, to));
  return [
    h(to > from ? "span.change.good" : "span.change.bad", {}, (to > from ? "+" : "−") + amount(name, Math.abs(to - from))),
    h("small", {}, `${amount(name, from)} → ${amount(name, to)}`),
  ];
}
