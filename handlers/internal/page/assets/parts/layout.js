// Headings, cards, tags and buttons.

import { h } from "../lib/dom.js";
import { bundle } from "../lib/format.js";
import { href, param, reload, setParams } from "../lib/route.js";
import { exactly } from "../lib/search.js";

/** @import {Query} from "../lib/api.js" */
/** @import {Child} from "../lib/dom.js" */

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

/** @param {Child} note @param {Child} [turner] */
export const foot = (note, turner) => (note || turner) && h("div.foot", {}, h("div", {}, note), turner);
