// Tables, and their pages.

import { Failure } from "../lib/api.js";
import { ask } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { clock, number } from "../lib/format.js";
import { param, reload, route, setParams } from "../lib/route.js";
import { button, foot, nothing } from "./layout.js";

/** @import {List, Query} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

/** Which parameter holds the number of a page, and how many items one has. @typedef {{name: string, size: number}} Paging */
const byFifty = { name: "page", size: 50 };

/** @template T @typedef {{name: string, kind?: string, cell: (item: T) => Child}} Column */
/** @template T @typedef {{columns: Column<T>[], key: (item: T) => string, below?: (item: T) => Child}} Layout */

/** @template T @param {T[]} items @param {Layout<T>} layout */
export function table(items, { columns, key, below }) {
  /** @param {T} item */
  function rows(item) {
    const more = below?.(item);
    return [
      h("tr", { "data-key": key(item) }, columns.map(({ name, kind, cell }) => h("td", { class: kind, "data-label": name || undefined }, cell(item)))),
      more && h("tr.why", { "data-key": `below ${key(item)}` }, h("td", { colspan: columns.length }, more)),
    ];
  }
  const head = columns.map(({ name, kind }) => h("th", { scope: "col", class: kind }, name || h("span.unseen", {}, "Actions")));
  return h("div.scroll", {}, h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, items.map(rows))));
}

/** Where the chosen page starts, or the last if there are fewer. @param {number} total @param {Paging} paging */
const startOf = (total, { name, size }) => Math.max(Math.min(parseInt(param(name)) || 1, Math.ceil(total / size), 1e6) - 1, 0) * size;

/** @template T @param {T[]} items */
export function pageOf(items, paging = byFifty) {
  const start = startOf(items.length, paging);
  return items.slice(start, start + paging.size);
}

/** Reads the chosen page of a list that the server cuts. @template {{total: number}} T @param {string} path @param {Query} query @returns {Promise<T | Failure>} */
export async function readPage(path, query, paging = byFifty) {
  /** @param {number} start @returns {Promise<T | Failure>} */
  const from = (start) => ask(path, { ...query, offset: String(start), limit: String(paging.size) });
  const start = startOf(Infinity, paging), page = await from(start);
  return page instanceof Failure || start === 0 || start < page.total ? page : from(startOf(page.total, paging));
}

/** @param {number} total */
export function pager(total, paging = byFifty) {
  const { name, size } = paging, start = startOf(total, paging), page = start / size + 1;
  /** @param {string} text @param {number} to */
  const turn = (text, to) => button("button.small", text, to >= 1 && (to - 1) * size < total, () => {
    setParams({ page: param("page"), [name]: String(to) });
    reload();
  });
  return total > size && h("div.controls", {},
    `${number(start + 1)}–${number(Math.min(start + size, total))} of ${number(total)}`, turn("Previous", page - 1), turn("Next", page + 1));
}

export const noRows = () => nothing("Nothing here", route().params.size > 0 ? "Try another search or filter." : "Rows appear as soon as there are any.");

/** @template T @param {T[]} shown one page @param {number} total @param {Layout<T>} layout @param {Child} [note] */
export const onePage = (shown, total, layout, note) => [shown.length > 0 ? table(shown, layout) : noRows(), foot(note, pager(total))];

/** One page of a table. @template T @param {T[]} items @param {Layout<T>} layout @param {Child} [note] */
export const paged = (items, layout, note) => onePage(pageOf(items), items.length, layout, note);

/** Says so if a list is too long to be read at every poll. @param {List<unknown>} list */
export const caveat = ({ items, readAt }) => items.length > 500 && `As of ${clock(readAt)}`;
