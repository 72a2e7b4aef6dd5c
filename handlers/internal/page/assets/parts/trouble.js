// Says whether the numbers are live, and if not, why.

import { h } from "../lib/dom.js";
import { clock } from "../lib/format.js";

/** @import {Failure} from "../lib/api.js" */

/** @param {Failure | undefined} failure @param {number} readAt */
export function status(failure, readAt) {
  if (failure) return h("span.status.bad", {}, "Not live");
  return readAt > 0 && h("span.status", { title: `Read at ${clock(readAt)}` }, "Live");
}

/** @param {Failure} failure @param {number} readAt */
export function trouble(failure, readAt) {
  const [heading, advice] = describe(failure);
  return h("div.notice.bad", {},
    h("p", {}, h("strong", {}, heading), ` ${advice}`, readAt > 0 && ` The numbers are from ${clock(readAt)}.`),
    failure.status === 401 && h("button", { onclick: () => location.reload() }, "Sign in"));
}

/** A heading and advice. @param {Failure} failure */
export function describe({ status, message }) {
  const detail = message.replace(/\.?$/, ".");
  switch (status) {
    case 0: return ["The server is unreachable.", "The page reconnects by itself."];
    case 401: return ["The server needs credentials.", "Sign in with a principal as the user name and its secret as the password."];
    case 403: return ["You are not allowed to do this.", `The server says: ${detail}`];
    default: return [status >= 500 ? "The server has a problem." : "The server refused.", `It says: ${detail}`];
  }
}
