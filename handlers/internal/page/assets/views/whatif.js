// Edit a role's quota or weight, see who would gain and lose, and apply it.

import { Failure, forgetLists, send } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { inOrder, isBytes, scalar, title } from "../lib/format.js";
import { param, redraw, reload } from "../lib/route.js";
import { forecastTable } from "../parts/forecast.js";
import { button, card, choice, heading, nothing } from "../parts/layout.js";
import { describe } from "../parts/trouble.js";

/** @import {Forecast, Role} from "../lib/wire-roles.js" */
/** @typedef {{quotas: object[], weights: object[]}} Change */

/**
 * Each edit makes a new draft, so only the change that was previewed can be applied.
 * @typedef {{role: string, edits: Map<string, string>, force?: boolean, busy?: boolean, preview?: {change: Change, forecast: Forecast}, notice?: string[]}} Draft
 */

const bounds = /** @type {const} */ (["guarantees", "limits"]);

/** @type {Draft} */
let draft = { role: "", edits: new Map() };

/** @type {import("./all.js").View} */
export async function whatIf({ roles, resources }) {
  return () => {
    const role = roles.find((each) => each.role === param("role")) ?? roles.at(0);
    const top = heading("What if", "Try a quota or a weight. Nothing changes until you apply it.");
    if (!role) return [top, h("section.card", {}, nothing("No roles yet", "A role appears with its first framework, quota or weight."))];
    if (draft.role !== role.role) draft = { role: role.role, edits: new Map() };
    const names = resources.map(({ name }) => name), { preview, notice, busy } = draft;
    return [top, h("div.columns.aside", {},
      card("Change", undefined, form(role, roles, inOrder([...names, ...Object.keys(role.guarantees), ...Object.keys(role.limits)]))),
      card("Who gains and who loses", button("button.primary", "Apply", preview !== undefined && !busy, () => void attempt(apply)),
        h("div", { role: "status" }, notice && h("div.body", {}, h(`div.notice.${notice[0]}`, {}, h("p", {}, h("strong", {}, notice[1]), ` ${notice[2]}`)))),
        preview ? forecastTable(preview.forecast, names) : !notice && nothing(busy ? "Working it out…" : "No preview yet", "Edit a value, then choose Preview.")))];
  };
}

/** @param {Role} role @param {Role[]} roles @param {string[]} names */
function form(role, roles, names) {
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    void attempt(async (mine) => {
      const change = changeOf(role, names);
      mine.preview = { change, forecast: await send("POST", "v1/what-if", change, forced(mine)) };
    });
  }
  return h("form.form.body", { onsubmit },
    h("div.pair", {},
      h("label", {}, "Role", choice("role", "Role", roles.map((each) => [each.role, each.role]))),
      h("label", {}, "Weight", field("weight", "Weight", String(role.weight), "1"))),
    h("div.quota", {}, h("span"), h("small", {}, "Guarantee"), h("small", {}, "Limit"),
      names.map((name) => [h("span.name", {}, title(name)), bounds.map((bound) => field(`${bound}:${name}`, `${title(name)} ${bound}`, exact(role, bound, name), "none"))])),
    h("small", {}, "Memory and disk are in MiB, or take a unit, as in 64GB."),
    h("label.check", {}, h("input", { type: "checkbox", checked: draft.force, onchange: () => edit(draft.edits, !draft.force) }),
      "Force: allow a limit below today's use, or guarantees beyond capacity"),
    h("div.controls", {}, h("button", { type: "submit" }, "Preview"), button("button", "Reset", draft.edits.size > 0, () => edit(new Map()))));
}

/** @param {string} name @param {string} label @param {string} inForce @param {string} placeholder */
const field = (name, label, inForce, placeholder) => h("input", {
  name, placeholder, "aria-label": label, autocomplete: "off", value: draft.edits.get(name) ?? inForce, "data-edited": draft.edits.has(name),
  oninput: (event) => edit(new Map(draft.edits).set(name, valueOf(event))),
});

/** @param {Draft} mine */
const forced = ({ force }) => ({ force: force ? "true" : "" });

/** @param {Map<string, string>} edits @param {boolean} [force] */
function edit(edits, force = draft.force) {
  draft = { role: draft.role, edits, force };
  redraw();
}

/** A bound as text that the server reads back unchanged. @param {Role} role @param {typeof bounds[number]} bound @param {string} name */
function exact(role, bound, name) {
  const value = scalar(role[bound], name);
  return value && isBytes(name) && value % 1024 === 0 ? `${value / 1024}GB` : String(value ?? "");
}

/** @param {Role} role @param {string[]} names @returns {Change} */
function changeOf(role, names) {
  const edited = bounds.filter((bound) => names.some((name) => draft.edits.has(`${bound}:${name}`))).map((bound) => {
    const texts = names.map((name) => [name, (draft.edits.get(`${bound}:${name}`) ?? exact(role, bound, name)).trim()]);
    return [bound, Object.fromEntries(texts.filter(([, text]) => text))];
  });
  const weight = draft.edits.get("weight")?.trim();
  return {
    quotas: edited.length > 0 ? [{ role: role.role, ...Object.fromEntries(edited) }] : [],
    // What is not a number goes as it is, for the server to refuse.
    weights: weight === undefined ? [] : [{ role: role.role, weight: Number.isFinite(Number(weight)) ? Number(weight || 1) : weight }],
  };
}

/** @param {Draft} mine */
async function apply(mine) {
  const { quotas, weights } = mine.preview?.change ?? { quotas: [], weights: [] };
  // The quota goes first, being the one that the cluster may refuse.
  if (quotas.length > 0) {
    await send("POST", "v1/quotas", quotas, forced(mine));
    mine.notice = ["warn", "The quota is applied, but the weight may not be.", ""];
  }
  if (weights.length > 0) await send("POST", "v1/weights", weights);
  Object.assign(mine, { edits: new Map(), preview: undefined, notice: ["good", "Applied.", `The change to ${mine.role} is in force.`] });
  forgetLists();
  reload();
}

/** @param {(mine: Draft) => Promise<void>} step */
async function attempt(step) {
  const mine = draft;
  if (mine.busy) return;
  Object.assign(mine, { busy: true, notice: undefined });
  redraw();
  try {
    await step(mine);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const [problem, advice] = describe(error);
    mine.notice = ["bad", [mine.notice?.[1], problem].join(" "), advice];
  } finally {
    mine.busy = false;
    redraw();
  }
}
