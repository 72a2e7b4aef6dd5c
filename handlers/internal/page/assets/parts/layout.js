// Headings, cards, filters and tables.

import { Failure } from "../lib/api.js";
import { ask } from "../lib/ask.js";
import { h, valueOf } from "../lib/dom.js";
import { bundle, clock, count, number } from "../lib/format.js";
import { href, param, reload, route, setParams } from "../lib/route.js";
import { exactly, hasWord, wordsOf } from "../lib/search.js";

/** @import {List, Query} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

/** Which parameter holds the number of a page, and how many items one has. @typedef {{name: string, size: number}} Paging */
const byFifty = { name: "page", size: 50 };

const typingPause = 200;
let typing = 0;

/** @param {string} name @param {Child} summary @param {Child[]} controls */
export const heading = (name, summary, ...controls) =>
  h("div.heading", {}, h("div", {}, h("h1", {}, name), h("p.quiet", {}, summary)), controls.length > 0 && h("div.controls", {}, controls));

/** @param {string} name @param {Child} aside @param {Child[]} content */
export const card = (name, aside, ...content) => h("section.card", {}, h("div.top", {}, h("h2", {}, name), aside), content);

/** @param {string} fact @param {string} hint */
export const nothing = (fact, hint) => h("p.nothing", {}, h("strong", {}, fact), hint);

/** @param {string} text @param {string} view @param {Query} [query] */
export const link = (text, view, query) => h("a", { href: href(view, query) }, text);

/** @param {string} text @param {"good" | "warn" | "bad" | "info"} [tone] */
export const tag = (text, tone) => h(tone ? `span.tag.${tone}` : "span.tag", {}, text);

/** @param {Child[]} children */
export const tags = (...children) => h("div.tags", {}, children);

/** Resources, which break only between one and the next. @param {import("../lib/wire.js").Resources} resources */
export const amounts = (resources) => bundle(resources).replace(/(?<!·) /g, "\u00a0");

/** @param {Record<string, string>} labels */
export const pairs = (labels) => Object.entries(labels).map(([key, value]) => exactly(key, value));

/** @param {string} placeholder @param {boolean} [rereads] whether what the view reads depends on the search */
export function search(placeholder, rereads) {
  /** @param {Event} event */
  function oninput(event) {
    setParams({ q: valueOf(event) });
    clearTimeout(typing);
    if (rereads) typing = setTimeout(reload, typingPause);
  }
  return h("input", { type: "search", placeholder, "aria-label": placeholder, value: param("q"), oninput });
}

/**
 * The items that have every word of the search. Unless told otherwise, `key:value` names an item's own properties.
 * @template {object} T @param {T[]} items @param {(item: T) => (string | undefined)[]} textsOf
 * @param {{fieldsOf?: (item: T) => object, labelsOf?: (item: T) => Record<string, string>}} [pairs]
 */
export function matching(items, textsOf, { fieldsOf = (item) => item, labelsOf = () => ({}) } = {}) {
  const words = wordsOf(param("q"));
  return words.length === 0 ? items : items.filter((item) => {
    const findable = { texts: textsOf(item), fields: fieldsOf(item), labels: labelsOf(item) };
    return words.every((word) => hasWord(findable, word));
  });
}

/** As in "3 of 12 agents", or "12 agents" if none is left out. @param {number} shown @param {number} all @param {string} noun */
export const someOf = (shown, all, noun) => (shown < all ? `${number(shown)} of ${count(all, noun)}` : count(shown, noun));

/** A menu that sets a parameter. @param {string} name @param {string} label @param {string[][]} options each a value and its text */
export function choice(name, label, options, chosen = param(name)) {
  /** @param {Event} event */
  function onchange(event) {
    setParams({ [name]: valueOf(event) });
    reload();
  }
  return h("select", { name, "aria-label": label, onchange }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text)));
}

/** A button that keeps the focus while it is off. @param {string} kind @param {string} text @param {boolean} on @param {() => void} act */
export const button = (kind, text, on, act) => h(kind, { type: "button", "aria-disabled": !on && "true", onclick: () => on && act() }, text);

/** A button that opens something under a row, by a parameter. @param {string} name @param {string} value @param {string} text @param {string} [kind] */
export function opener(name, value, text, kind = "button.small") {
  const open = param(name) === value;
  function onclick() {
    setParams({ [name]: open ? "" : value, page: param("page") });
    reload();
  }
  return h(kind, { name, value, "aria-expanded": String(open), "aria-label": `${text} ${value}`, onclick }, text);
}

/** Names and what they stand for. Those without a value are left out. @param {[string, Child][]} entries */
export const facts = (entries) => h("dl.facts", {}, entries.map(([name, value]) => value && h("div", { "data-key": name }, h("dt", {}, name), h("dd", {}, value))));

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

/** @param {Child} note @param {Child} [turner] */
export const foot = (note, turner) => (note || turner) && h("div.foot", {}, h("div", {}, note), turner);

export const noRows = () => nothing("Nothing here", route().params.size > 0 ? "Try another search or filter." : "Rows appear as soon as there are any.");

/** @template T @param {T[]} shown one page @param {number} total @param {Layout<T>} layout @param {Child} [note] */
export const onePage = (shown, total, layout, note) => [shown.length > 0 ? table(shown, layout) : noRows(), foot(note, pager(total))];

/** One page of a table. @template T @param {T[]} items @param {Layout<T>} layout @param {Child} [note] */
export const paged = (items, layout, note) => onePage(pageOf(items), items.length, layout, note);

/** Says so if a list is too long to be read at every poll. @param {List<unknown>} list */
export const caveat = ({ items, readAt }) => items.length > 500 && `As of ${clock(readAt)}`;

/** @param {{role: string}[]} roles */
export const roleChoice = (roles) => choice("role", "Role", [["", "All roles"], ...roles.map(({ role }) => [role, role])]);
