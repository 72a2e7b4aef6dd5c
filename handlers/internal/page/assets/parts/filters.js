// The search box and the menus that narrow a list. What they hold is part of the address.

import { h, valueOf } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { param, reload, setParams } from "../lib/route.js";
import { hasWord, wordsOf } from "../lib/search.js";

const typingPause = 200;
let typing = 0;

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

/** @param {{role: string}[]} roles */
export const roleChoice = (roles) => choice("role", "Role", [["", "All roles"], ...roles.map(({ role }) => [role, role])]);
