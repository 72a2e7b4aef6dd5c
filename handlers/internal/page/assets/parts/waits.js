// The rows of the queue that have waited longest, and when they should start.

import { get, now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bundle, number, since, span } from "../lib/format.js";
import { href } from "../lib/route.js";
import { nothing } from "./layout.js";

/** @typedef {{id: string, tasks: number, first: import("../lib/wire.js").Task, since: string, estimated_start_at?: string, basis?: string}} Row */
/** @typedef {{rows: Row[], total: number}} Waits */

const mostRows = 5;

/** @returns {Promise<Waits>} */
export const readWaits = () => get("v1/queue/rows", { order: "waited", limit: String(mostRows) });

/** @param {Waits} waits */
export function longestWaits({ rows }) {
  if (rows.length === 0) return nothing("Nobody is waiting", "Every submitted task is placed.");
  return h("ul.queue", {}, rows.map((row) => h("li", { "data-key": row.id },
    h("div.name", {}, h("b", {}, row.first.role), h("small", {}, `${number(row.tasks)} × ${bundle(row.first.resources)}`)),
    h("div.number", {}, since(row.since), h("small", {}, start(row))),
    h("a.button.small", { href: href("task", { framework: row.first.framework_id, id: row.first.id }), "aria-label": `Why does ${row.first.id} wait?` }, "Why?"))));
}

/** @param {Row} row */
function start({ estimated_start_at, basis }) {
  if (!estimated_start_at) return "no estimate";
  const left = Date.parse(estimated_start_at) - now();
  return left < 1000 ? "starts next" : `starts in ${basis === "guesses" ? "about " : ""}${span(left)}`;
}
