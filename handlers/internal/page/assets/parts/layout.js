// Headings, cards, filters and tables.

import { h, valueOf } from "../lib/dom.js";
import { clock, number } from "../lib/format.js";
import { href, param, reload, route, setParams } from "../lib/route.js";

/** @import {List, Query} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

const pageSize = 50;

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

/** @param {Record<string, string>} labels */
export const pairs = (labels) => Object.entries(labels).map(([key, value]) => `${key}:${value}`);

/** @param {string} placeholder */
export const search = (placeholder) =>
  h("input", { type: "search", placeholder, "aria-label": placeholder, value: param("q"), oninput: (event) => setParams({ q: valueOf(event) }) });

/** The items whose texts have every word of the search. @template T @param {T[]} items @param {(item: T) => (string | undefined)[]} textsOf */
export function matching(items, textsOf) {
  const terms = param("q").toLowerCase().split(" ").filter(Boolean);
  return terms.length === 0 ? items : items.filter((item) => {
    const text = textsOf(item).join(" ").toLowerCase();
    return terms.every((term) => text.includes(term));
  });
}

/** A menu that sets a parameter. @param {string} name @param {string} label @param {string[][]} options each a value and its text */
export function choice(name, label, options) {
  /** @param {Event} event */
  function onchange(event) {
    setParams({ [name]: valueOf(event) });
    reload();
  }
  return h("select", { name, "aria-label": label, onchange }, options.map(([value, text]) => h("option", { value, selected: value === param(name) }, text)));
}

/** A button that keeps the focus while it is off. @param {string} kind @param {string} text @param {boolean} on @param {() => void} act */
export const button = (kind, text, on, act) => h(kind, { type: "button", "aria-disabled": !on && "true", onclick: () => on && act() }, text);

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

/** One page of a table. @template T @param {T[]} items @param {Layout<T>} layout @param {Child} [note] */
export function paged(items, layout, note) {
  if (items.length === 0) return [nothing("Nothing here", route().params.size > 0 ? "Try another search or filter." : "Rows appear as soon as there are any."), note && h("div.foot", {}, note)];
  const last = Math.ceil(items.length / pageSize), page = Math.min(Math.max(parseInt(param("page")) || 1, 1), last);
  const start = (page - 1) * pageSize, shown = items.slice(start, start + pageSize);
  /** @param {string} text @param {number} to */
  const turn = (text, to) => button("button.small", text, to >= 1 && to <= last, () => setParams({ page: String(to) }));
  const pager = last > 1 && h("div.controls", {},
    `${number(start + 1)}–${number(start + shown.length)} of ${number(items.length)}`, turn("Previous", page - 1), turn("Next", page + 1));
  return [table(shown, layout), (note || pager) && h("div.foot", {}, h("div", {}, note), pager)];
}

/** Says so if a list is cut short, or too long to be read at every poll. @param {List<unknown>} list */
export function caveat({ items, whole, readAt }) {
  if (!whole) return `Only the first ${number(items.length)} by id, as of ${clock(readAt)}. Choose a role to see others.`;
  return items.length > 500 && `As of ${clock(readAt)}`;
}

/** @param {{role: string}[]} roles */
export const roleChoice = (roles) => choice("role", "Role", [["", "All roles"], ...roles.map(({ role }) => [role, role])]);
