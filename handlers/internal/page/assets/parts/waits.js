// The rows of the queue that have waited longest, and when they should start.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bundle, number, since } from "../lib/format.js";
import { href } from "../lib/route.js";
import { nothing } from "./layout.js";
import { fromNow } from "./times.js";

/** @import {QueueRows} from "../lib/wire.js" */

const mostRows = 5;

/** @returns {Promise<QueueRows>} */
export const readWaits = () => get("v1/queue/rows", { order: "waited", limit: String(mostRows) });

/** @param {QueueRows} waits */
export function longestWaits({ rows }) {
  if (rows.length === 0) return nothing("Nobody is waiting", "Every submitted task is placed.");
  return h("ul.queue", {}, rows.map((row) => h("li", { "data-key": row.id },
    h("div.name", {}, h("b", {}, row.first.role), h("small", {}, `${number(row.tasks)} × ${bundle(row.first.resources)}`)),
    h("div.number", {}, since(row.since), h("small", {}, row.estimated_start_at ? `starts ${fromNow(row.estimated_start_at, row.basis)}` : "no estimate")),
    h("a.button.small", { href: href("task", { framework: row.first.framework_id, id: row.first.id }), "aria-label": `Why does ${row.first.id} wait?` }, "Why?"))));
}
