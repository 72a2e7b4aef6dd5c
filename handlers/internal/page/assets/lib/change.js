// A change to one role's quota and weight: how it is made from a form's fields, tried and saved.

import { Failure, get, send } from "./api.js";
import { isBytes, scalar } from "./format.js";

/** @import {Caller, Forecast, Settings} from "./wire-roles.js" */

/** The text of each field that has been typed in. A field is `weight`, or as in `limits.gpus`. @typedef {Map<string, string>} Edits */
/** @typedef {{guarantees?: Record<string, string>, limits?: Record<string, string>, weight?: number | string}} Change */
/** @typedef {{base: Settings, others: string, change: Change, force: boolean, forecast: Forecast}} Preview */

export const bounds = /** @type {const} */ (["guarantees", "limits"]);

/** The settings of a role that the server does not know. @param {string} role @returns {Settings} */
export const unset = (role) => ({ role, weight: 1, guarantees: {}, limits: {} });

/** @param {Caller} caller @param {string} role */
export const maySet = ({ access, manages }, role) => access === "admin" || manages.some((top) => role.startsWith(`${top}/`));

/** A field as text that the server reads back unchanged. @param {Settings} role @param {string} field */
export function inForce(role, field) {
  const bound = bounds.find((each) => field.startsWith(`${each}.`));
  if (!bound) return String(role.weight);
  const name = field.slice(bound.length + 1), value = scalar(role[bound], name);
  return value && isBytes(name) && value % 1024 === 0 ? `${value / 1024}GB` : String(value ?? "");
}

/** @param {Settings} role @param {Edits} edits @param {string} field */
const textOf = (role, edits, field) => (edits.get(field) ?? inForce(role, field)).trim() || (field === "weight" ? "1" : "");

/** Makes 64GB and 65536 the same. Text that is no amount stays as it is. @param {string} text */
function normal(text) {
  const [, digits, unit = "M"] = /^(\d+(?:\.\d+)?)(?:([KMGTP])B)?$/.exec(text.toUpperCase()) ?? [];
  return digits ? Number(digits) * 1024 ** ("KMGTP".indexOf(unit) - 1) : text;
}

/** @param {Settings} role @param {Edits} edits @param {string} field */
export const isEdited = (role, edits, field) => normal(textOf(role, edits, field)) !== normal(inForce(role, field));

/** It has only what differs from the role's settings. @param {Settings} role @param {Edits} edits @param {string[]} names of resources @returns {Change} */
export function changeOf(role, edits, names) {
  const quota = bounds.filter((bound) => names.some((name) => isEdited(role, edits, `${bound}.${name}`))).map((bound) =>
    [bound, Object.fromEntries(names.map((name) => [name, textOf(role, edits, `${bound}.${name}`)]).filter(([, text]) => text))]);
  const weight = textOf(role, edits, "weight");
  // What is not a number goes as it is, for the server to refuse.
  return { ...Object.fromEntries(quota), ...(isEdited(role, edits, "weight") && { weight: Number.isFinite(Number(weight)) ? Number(weight) : weight }) };
}

/** @param {boolean} force */
const forced = (force) => ({ force: force ? "true" : "" });

/** @param {Settings} base @param {Settings[]} roles @param {Change} change @param {boolean} force @returns {Promise<Preview>} */
export async function preview(base, roles, change, force) {
  const { role } = base, { weight, ...quota } = change;
  const body = { quotas: Object.keys(quota).length > 0 ? [{ role, ...quota }] : [], weights: weight === undefined ? [] : [{ role, weight }] };
  return { base, others: othersVersion(roles, role), change, force, forecast: await send("POST", "v1/what-if", body, forced(force)) };
}

/** Saves all of a change or none, and only if the role is still as it was previewed. @param {Preview} preview @returns {Promise<Settings>} */
export async function save({ base, change, force }) {
  const path = `v1/roles/${base.role.split("/").map(encodeURIComponent).join("/")}`;
  try {
    return await send("PATCH", path, { ...change, if_version: versionOf(base) }, forced(force));
  } catch (error) {
    if (!faultsOf(Failure.of(error)).has("if_version")) throw error;
    // A browser may send a call again when its connection drops, and the second then finds the first one's change.
    const role = await get(path).catch((failure) => failure.status === 404 && unset(base.role));
    if (role && has(role, change)) return role;
    throw error;
  }
}

/** Whether all of a change is in force. @param {Settings} role @param {Change} change */
const has = (role, change) => (change.weight ?? role.weight) === role.weight && bounds.every((bound) => {
  const wanted = change[bound];
  return !wanted || Object.keys({ ...role[bound], ...wanted }).every((name) => normal(wanted[name] ?? "") === (role[bound][name] ?? ""));
});

/** Whether the role has changed since a preview. @param {Preview} preview @param {Settings} role */
export const isStale = ({ base }, role) => versionOf(base) !== versionOf(role);

/** Whether any other role has changed since a preview. @param {Preview} preview @param {Settings[]} roles */
export const isOvertaken = ({ base, others }, roles) => others !== othersVersion(roles, base.role);

/** Changes whenever the settings of any other role do. @param {Settings[]} roles @param {string} but */
const othersVersion = (roles, but) =>
  roles.filter((each) => each.role !== but && versionOf(each) !== "unset").map((each) => `${each.role} ${each.version}`).sort().join();

/** A role that the server does not know has the version of one without settings. @param {Settings} role */
const versionOf = ({ version }) => version ?? "unset";

/** What a refusal says of each field of the form. @param {Failure} failure */
export const faultsOf = ({ problem }) => new Map(problem.errors?.map(({ field, message }) => [field.replace(/^(quotas|weights)\[0\]\./, ""), message]));
