// Says what became of a change to a role, or why it cannot be applied.

import { faultsOf, maySet } from "../lib/change.js";
import { h } from "../lib/dom.js";
import { bundle, title } from "../lib/format.js";
import { describe, sentence } from "./trouble.js";

/** @import {Failure} from "../lib/api.js" */
/** @import {Caller, Settings} from "../lib/wire-roles.js" */
/** @typedef {[tone: "good" | "warn" | "bad" | "info", heading: string, text: string]} Notice */

/** @param {Notice} notice */
export const notice = ([tone, heading, text]) => h(`div.notice.${tone}`, {}, h("p", {}, h("strong", {}, heading), ` ${text}`));

/** As in "GPUs limit". @param {string} field */
export function label(field) {
  const [, bound, name] = /^(guarantee|limit)s\.(.*)$/.exec(field) ?? [];
  return bound ? `${title(name)} ${bound}` : field.replace(/^./, (first) => first.toUpperCase());
}

/** @param {Caller} caller @param {string} role @param {boolean} force @returns {Notice | undefined} */
export function barred(caller, role, force) {
  const { principal, access, manages } = caller, heading = "You can preview, but not apply.";
  if (maySet(caller, role)) return force && access !== "admin" ? ["info", heading, "Only an admin can apply a change with Force."] : undefined;
  return ["info", heading, manages.length > 0 ? `As a lead, you can change only the roles below ${manages.join(", ")}.`
    : `You are signed in as ${principal}. Changing a role takes an admin, or a lead above it.`];
}

/** @param {Settings} role as it is now @param {boolean} tried whether an Apply was refused for it @returns {Notice} */
export const stale = ({ role, weight, guarantees, limits }, tried) => ["warn", `${tried ? "Nothing was saved. " : ""}This preview is stale.`,
  `${role} has been changed since. Its weight is now ${weight}, its guarantee ${bundle(guarantees) || "none"} and its limit ${bundle(limits) || "none"}. Preview again.`];

/** @param {Settings} before @param {Settings} after @returns {Notice} */
export function saved(before, { role, version, warnings = [] }) {
  if (version && version === before.version) return ["info", "Nothing changed.", `${role} had these values already.`];
  return [warnings.length > 0 ? "warn" : "good", "Applied.", [`The change to ${role} is in force.`, ...warnings.map(sentence)].join(" ")];
}

/** @param {Failure} failure @param {string} role @returns {Notice} */
export function notSaved(failure, role) {
  if (faultsOf(failure).has("if_version")) return ["warn", "Nothing was saved. This preview is stale.", `${role} has been changed since. Preview again.`];
  if (!failure.inDoubt) return ["bad", "Nothing was saved.", why(failure)];
  return ["warn", `It is not known whether the change to ${role} was saved.`,
    `${failure.status === 0 ? "No reply came." : why(failure)} Applying again is safe, since it does nothing once the role has changed.`];
}

/** @param {Failure} failure @returns {Notice} */
export const notPreviewed = (failure) => ["bad", faultsOf(failure).size > 0 ? "This change would be refused." : "The preview failed.", why(failure)];

/** @param {Failure} failure */
function why(failure) {
  const faults = [...faultsOf(failure)].map(([field, message]) => `${label(field)}: ${sentence(message)}`);
  return [...(faults.length > 0 ? faults : describe(failure)), failure.problem.forceable && "Force allows it for an admin, and ends no task."].filter(Boolean).join(" ");
}
