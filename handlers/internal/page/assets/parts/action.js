// One change at a time that a user makes, and what came of it.

import { Failure, forgetLists } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { redraw, reload } from "../lib/route.js";
import { sentence } from "./trouble.js";

/** @type {{place: string, tone: string, text: string} | undefined} */
let outcome;
let busy = false;

/** What has been typed and not sent, which a poll must not undo. @type {Map<string, string>} */
export const typed = new Map();

addEventListener("hashchange", () => {
  outcome = undefined;
  typed.clear();
});

/** The attributes of a field that keeps what is typed. @param {string} name @param {string} label */
export function field(name, label, unedited = "") {
  /** @param {Event} event */
  function keep(event) {
    typed.set(name, valueOf(event));
    redraw();
  }
  return { name, "aria-label": label, autocomplete: "off", value: typed.get(name) ?? unedited, oninput: keep, onchange: keep };
}

/** @param {string} place where the outcome is shown @param {() => Promise<string>} change returns what to say of it */
export async function act(place, change) {
  if (busy) return;
  busy = true;
  try {
    outcome = { place, tone: "good", text: await change() };
    typed.clear();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    outcome = { place, tone: error.inDoubt ? "warn" : "bad", text: `${error.inDoubt ? "It is not known whether this was saved." : "Nothing was saved."} ${sentence(error.message)}` };
  } finally {
    busy = false;
  }
  forgetLists();
  redraw();
  reload();
}

/** @param {string} place @param {() => Promise<string>} change */
export const submitting = (place, change) => (/** @type {Event} */ event) => {
  event.preventDefault();
  void act(place, change);
};

/** @param {string} place */
export const outcomeAt = (place) => h("div.outcome", { role: "status" }, outcome?.place === place && h(`div.notice.${outcome.tone}`, {}, outcome.text));
