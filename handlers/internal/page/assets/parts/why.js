// The explanation that opens under a row. It is read again at each poll while it is open.

import { Failure, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { param, reload, setParams } from "../lib/route.js";
import { tag } from "./layout.js";

/** @import {Explanation} from "../lib/wire.js" */

/** A subject is a framework's id, or that and a task's with a slash between. @param {string} subject @param {string} text */
export function whyButton(subject, text) {
  const open = param("why") === subject;
  function onclick() {
    setParams({ why: open ? "" : subject, page: param("page") });
    reload();
  }
  return h("button.small", { "aria-expanded": String(open), "aria-label": `${text} ${subject}`, onclick }, text);
}

/** Reads the open explanation, and returns what draws it under its subject and under no other. */
export async function readWhy() {
  const open = param("why"), explanation = open && await explain(open);
  return (/** @type {string} */ subject) => explanation && subject === open && subject === param("why") && h("div.explanation", {},
    h("strong", {}, explanation.summary),
    h("ul.reasons", {}, explanation.reasons.map(({ code, detail }, i) => h("li", {}, tag(words(code), i === 0 ? "warn" : undefined), ` ${detail}`))));
}

/** @param {string} subject @returns {Promise<Explanation>} */
async function explain(subject) {
  try {
    return await get(`v1/frameworks/${subject.split("/").map(encodeURIComponent).join("/tasks/")}/explain`);
  } catch (error) {
    if (error instanceof Failure && [400, 404, 409].includes(error.status)) return { summary: error.message, reasons: [] };
    throw error;
  }
}
