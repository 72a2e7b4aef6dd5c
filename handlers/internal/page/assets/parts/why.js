// The explanation that opens under a row. It is read again at each poll while it is open.

import { Failure } from "../lib/api.js";
import { ask, pathOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { param } from "../lib/route.js";
import { opener, tag } from "./layout.js";
import { estimateSentence } from "./times.js";

/** @import {Explanation} from "../lib/wire.js" */

/** @param {string} subject @param {string} text */
export const whyButton = (subject, text) => opener("why", subject, text);

/** Reads the open explanation, and returns what draws it under its subject and under no other. */
export async function readWhy() {
  const open = param("why"), answer = open && await explain(open);
  return (/** @type {string} */ subject) => answer && subject === open && subject === param("why") && explanation(answer);
}

/** @param {string} subject @returns {Promise<Explanation>} */
export async function explain(subject) {
  /** @type {Explanation | Failure} */
  const answer = await ask(`${pathOf(subject)}/explain`);
  return answer instanceof Failure ? { summary: answer.message, reasons: [] } : answer;
}

/** @param {Explanation} answer */
export const explanation = (answer) => h("div.explanation", {},
  h("strong", {}, answer.summary),
  answer.reasons.length > 0 &&
    h("ul.reasons", {}, answer.reasons.map(({ code, detail }, i) => h("li", {}, tag(words(code).replace(/gpu/i, "GPU"), i === 0 ? "warn" : undefined), ` ${detail}`))),
  answer.position !== undefined && h("p.estimate", {}, estimateSentence(answer)));
