// Edit a role's quota or weight, see who would gain and lose, and apply it.

import { Failure, forgetLists } from "../lib/api.js";
import { bounds, changeOf, faultsOf, inForce, isEdited, isOvertaken, isStale, maySet, preview, save, unset } from "../lib/change.js";
import { h, valueOf } from "../lib/dom.js";
import { inOrder, title } from "../lib/format.js";
import { param, redraw, reload, setParams } from "../lib/route.js";
import { forecastTable } from "../parts/forecast.js";
import { button, card, heading, nothing } from "../parts/layout.js";
import { barred, label, notice, notPreviewed, notSaved, saved, stale } from "../parts/outcome.js";

/** @import {Edits, Preview} from "../lib/change.js" */
/** @import {Cluster} from "../lib/cluster.js" */
/** @import {Settings} from "../lib/wire-roles.js" */

/**
 * Each edit makes a new draft, so only the change that was previewed can be applied.
 * @typedef {object} Draft
 * @property {string} role
 * @property {Edits} edits
 * @property {boolean} force
 * @property {boolean} [busy]
 * @property {Preview} [preview]
 * @property {Map<string, string>} [faults] of the last refusal, by field
 * @property {import("../parts/outcome.js").Notice} [outcome]
 */

/** @param {string} role @returns {Draft} */
const blank = (role) => ({ role, edits: new Map(), force: false });

let draft = blank("");
/** Whether the role's name is typed, rather than chosen. */
let naming = false;

// Edits outlast a look at another view, but Force is meant for one change.
addEventListener("hashchange", ({ oldURL }) => {
  if (oldURL.includes("#/what-if")) [draft, naming] = [{ ...blank(draft.role), edits: draft.edits }, false];
});

/** @type {import("./all.js").View} */
export async function whatIf(cluster) {
  const { roles, resources, caller } = cluster, usual = roles.find(({ role }) => maySet(caller, role)) ?? roles.at(0);
  return () => {
    naming ||= !usual && !param("role");
    const name = naming ? param("role") : param("role") || draft.role || (usual?.role ?? "");
    if (draft.role !== name) draft = blank(name);
    const role = roles.find((each) => each.role === name) ?? unset(name), bar = barred(caller, name, draft.force);
    const names = inOrder([...resources.map((resource) => resource.name), ...Object.keys(role.guarantees), ...Object.keys(role.limits)]);
    return [
      heading("What if", "Try a quota or a weight. Nothing changes until you apply it."),
      bar && notice(bar),
      h("div.columns.aside", {},
        card("Change", usual && button("button.small", naming ? "Choose a role" : "New role", true, switchNaming), form(role, roles, names)),
        answer(role, cluster, !bar)),
    ];
  };
}

function switchNaming() {
  [draft, naming] = [blank(""), !naming];
  setParams({ role: "" });
  /** @type {HTMLElement | null} */ (document.querySelector("[name=role]"))?.focus();
}

/** @param {Settings} role @param {Cluster} cluster @param {boolean} allowed */
function answer(role, { resources, roles }, allowed) {
  const { preview, busy, faults, outcome } = draft, refused = faults?.has("if_version") ?? false;
  const outdated = preview && !busy && isStale(preview, role), empty = preview && Object.keys(preview.change).length === 0;
  const overtaken = preview && !busy && !outdated && isOvertaken(preview, roles);
  const notices = [!(refused && outdated) && outcome, outdated && stale(role, refused), overtaken && otherChanged, empty && noEdit]
    .filter((each) => typeof each === "object");
  const ready = allowed && preview !== undefined && !(busy || outdated || refused || empty);
  return card("Who gains and who loses", button("button.primary", busy && preview ? "Saving…" : "Apply", ready, () => preview && void apply(preview)),
    h("div.answer", { role: "status" }, notices.length > 0 && h("div.body", {}, notices.map(notice))),
    preview ? forecastTable(preview.forecast, resources.map(({ name }) => name))
      : !outcome && nothing(busy ? "Working it out…" : "No preview yet", "Edit a value, then choose Preview."));
}

/** @type {import("../parts/outcome.js").Notice} */
const noEdit = ["info", "There is nothing to apply.", "No value differs from what is in force."];

/** @type {import("../parts/outcome.js").Notice} */
const otherChanged = ["warn", "Another role has changed since this preview.", "Your change can still be applied, but its effect may differ. Preview again to see."];

/** @param {Settings} role @param {Settings[]} roles @param {string[]} names */
function form(role, roles, names) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    void tryOut(role, roles, names);
  }
  return h("form.form.body", { onsubmit },
    h("div.pair", {}, h("label", {}, "Role", roleField(role, roles)), h("label", {}, "Weight", field(role, "weight", "1"))),
    role.role && !role.version && h("small", {}, "This role has no frameworks or settings. A quota or a weight creates it."),
    h("div.quota", {}, h("span"), h("small", {}, "Guarantee"), h("small", {}, "Limit"),
      names.map((name) => [h("span.name", {}, title(name)), bounds.map((bound) => field(role, `${bound}.${name}`, "none"))])),
    h("small", {}, "Memory and disk are in MiB, or take a unit, as in 64GB."),
    h("label.check", {}, h("input", { type: "checkbox", checked: draft.force, onchange: () => edit({ force: !draft.force }) }),
      "Force: allow a limit below today's use, or guarantees beyond capacity"),
    h("div.controls", {}, h("button", { type: "submit" }, "Preview"), button("button", "Reset", draft.edits.size > 0 || draft.force, () => edit(blank(draft.role)))));
}

/** @param {Settings} role @param {Settings[]} roles */
function roleField(role, roles) {
  const common = { name: "role", "aria-invalid": draft.faults?.has("role") && "true" };
  if (!naming) {
    return h("select", { ...common, onchange: (event) => setParams({ role: valueOf(event) }) },
      [...(role.version ? [] : [role]), ...roles].map((each) => h("option", { value: each.role, selected: each === role }, each.role)));
  }
  /** @param {Event} event */
  function oninput(event) {
    draft = { ...blank(valueOf(event).trim()), edits: draft.edits };
    setParams({ role: draft.role });
  }
  return h("input", { ...common, oninput, value: role.role, required: true, placeholder: "team/project", autocomplete: "off", autocapitalize: "off" });
}

/** @param {Settings} role @param {string} name @param {string} placeholder */
const field = (role, name, placeholder) => h("input", {
  name, placeholder, "aria-label": label(name), autocomplete: "off", value: draft.edits.get(name) ?? inForce(role, name),
  "data-edited": isEdited(role, draft.edits, name), "aria-invalid": draft.faults?.has(name) && "true",
  oninput: (event) => edit({ edits: new Map(draft.edits).set(name, valueOf(event)) }),
});

/** @param {Partial<Draft>} changes */
function edit(changes) {
  draft = { role: draft.role, edits: draft.edits, force: draft.force, ...changes };
  redraw();
}

/** @param {Settings} role @param {Settings[]} roles @param {string[]} names */
async function tryOut(role, roles, names) {
  if (draft.busy) return;
  edit({ busy: true });
  const mine = draft;
  try {
    mine.preview = await preview(role, roles, changeOf(role, mine.edits, names), mine.force);
  } catch (error) {
    const failure = Failure.of(error);
    Object.assign(mine, { faults: faultsOf(failure), outcome: notPreviewed(failure) });
  }
  mine.busy = false;
  redraw();
  // On a narrow screen the answer is below the form.
  if (draft === mine) document.querySelector(".answer")?.parentElement?.scrollIntoView({ block: "nearest" });
}

/** The outcome is shown even if the draft has moved on meanwhile, since it is about the cluster. @param {Preview} previewed */
async function apply(previewed) {
  edit({ busy: true, preview: previewed });
  const mine = draft, { base } = previewed;
  try {
    const outcome = saved(base, await save(previewed));
    draft = Object.assign(draft === mine ? blank(base.role) : draft, { outcome });
  } catch (error) {
    const failure = Failure.of(error);
    mine.faults = faultsOf(failure);
    draft.outcome = notSaved(failure, base.role);
  }
  mine.busy = false;
  forgetLists();
  redraw();
  reload();
}
