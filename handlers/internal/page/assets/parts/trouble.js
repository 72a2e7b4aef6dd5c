// Says whether the numbers are live, and if not, why.

import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { nothing } from "./layout.js";

/** @import {Failure} from "../lib/api.js" */

/** @param {Failure | undefined} failure @param {number} readAt @param {boolean} slow */
export function status(failure, readAt, slow) {
  if (failure) return h("span.status.bad", {}, "Not live");
  return readAt > 0 && h(slow ? "span.status.warn" : "span.status", { title: `Read at ${clock(readAt)}` }, slow ? "Slow" : "Live");
}

/** @param {Failure} failure @param {number} readAt */
export function trouble(failure, readAt) {
  const [heading, advice] = describe(failure);
  return h("div.notice.bad", {},
    h("p", {}, h("strong", {}, heading), ` ${advice}`, readAt > 0 && ` The numbers are from ${clock(readAt)}.`),
    failure.status === 401 && h("button", { onclick: () => location.reload() }, "Sign in"));
}

/** Stands in for what has not been read. @param {Failure | undefined} failure */
export const unread = (failure) => (failure ? nothing("This could not be read", describe(failure).join(" ")) : h("p.loading", {}, "Loading…"));

/** A message of the server's as a sentence in the page's words. Names in quotes stay as they are. @param {string} message */
export const sentence = (message) => message
  .replace(/"[^"]*"|\b([cg]pu)(s?)\b/g, (all, unit, plural) => (unit ? unit.toUpperCase() + plural : all))
  .replace(/"[^"]*"|\bTASK_([A-Z]+)\b/g, (all, state) => state?.toLowerCase() ?? all)
  .replace(/^./, (first) => first.toUpperCase()).replace(/\.?$/, ".");

/** A heading and advice. @param {Failure} failure */
export function describe({ status, message, problem }) {
  // Unlike the whole, the message about a field has no path into the request, and no advice for programs.
  const detail = (problem.errors?.map((error) => error.message) ?? [message]).map(sentence).join(" ");
  switch (status) {
    case 0: return ["The server is unreachable.", "The page reconnects by itself."];
    case 401: return ["The server needs credentials.", "Sign in with a principal as the user name and its secret as the password."];
    case 403: return ["You are not allowed to do this.", detail];
    case 429: return ["The server is limiting calls.", detail];
    default: return [status >= 500 ? "The server has a problem." : "The server refused.", detail];
  }
}
