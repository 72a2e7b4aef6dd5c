// Takes a machine or one GPU out of service, and puts it back. Neither ends a task.

import { get, send } from "../lib/api.js";
import { agentPath } from "../lib/ask.js";
import { causesOf, reasonOf } from "../lib/causes.js";
import { h } from "../lib/dom.js";
import { act, field, outcomeAt, submitting, typed } from "./action.js";
import { drainOf } from "./agentlist.js";
import { button } from "./layout.js";

/** @import {Agent} from "../lib/wire.js" */

/** @param {Agent} agent */
export function drainForm(agent) {
  const { id } = agent, { active, disabled_gpus: disabled } = drainOf(agent), [target, reason] = [`drain ${id}`, `reason ${id}`];
  const inService = (agent.gpus_available ?? []).map((_, gpu) => gpu).filter((gpu) => !disabled.includes(gpu));
  const options = [...(active || agent.clearing ? [["", "The whole machine"]] : []), ...inService.map((gpu) => [String(gpu), `GPU ${gpu}`])];
  const [chosen] = options.find(([value]) => value === typed.get(target)) ?? options.at(0) ?? [];
  /** @param {string} text @param {number} [gpu] */
  const undo = (text, gpu) => button("button.small.undo", text, true, () => void act(id, () => change(id, gpu)));
  return h("div.drain", {},
    options.length > 0 && h("form.controls", { onsubmit: submitting(id, () => change(id, chosen ? Number(chosen) : undefined, typed.get(reason)?.trim() ?? "")) },
      h("select", { ...field(target, "What to drain", chosen), name: "drain" }, options.map(([value, text]) => h("option", { value, selected: value === chosen }, text))),
      h("input", { ...field(reason, "Reason"), placeholder: "Reason", required: true }),
      h("button", { type: "submit" }, "Drain")),
    (!active || disabled.length > 0) && h("div.controls", {}, !active && undo("Undrain the machine"), disabled.map((gpu) => undo(`Undrain GPU ${gpu}`, gpu))),
    outcomeAt(id));
}

/** Drains with a reason, and undrains without. @param {string} id @param {number | undefined} gpu @param {string} [reason] */
async function change(id, gpu, reason) {
  // The list on the screen can be a minute old, and a change that started from it would undo those of others.
  /** @type {Agent} */
  const agent = await get(agentPath(id));
  const drains = reason !== undefined, drain = drainOf(agent), causes = causesOf(drain, agent.maintenance !== undefined);
  if (gpu !== undefined) causes.gpus.set(gpu, reason ?? "");
  else causes.machine = reason ?? "";
  const patch = gpu === undefined ? { active: !drains } : { disabled_gpus: [...drain.disabled_gpus.filter((each) => each !== gpu), ...(drains ? [gpu] : [])] };
  await send("PATCH", agentPath(id), { ...patch, reason: reasonOf(causes) });
  const name = gpu === undefined ? agent.hostname : `GPU ${gpu}`, fault = agent.faults?.find((each) => each.gpu === gpu);
  if (drains) return `${name} is drained. Its tasks run on, and it takes no new ones.`;
  return `${name} is no longer drained.${fault ? ` It stays out of service while the machine reports this fault: ${fault.reason}` : ""}`;
}
