// Cancels a task or changes its priority, for those who may.

import { send } from "../lib/api.js";
import { find, pathOf, subjectOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/route.js";
import { act, field, submitting, typed } from "./action.js";
import { button } from "./layout.js";
import { waits } from "./tasklist.js";

/** @import {Framework, Task} from "../lib/wire.js" */

/** As with `allot cancel`. Without a grace, the GPUs of a task that is still stopping would be granted again. */
const graceSeconds = 30;

/** @param {Task} task @param {import("../lib/wire-roles.js").Caller} caller */
export async function maySteer({ framework_id, role, ended_at }, { access, principal, manages }) {
  if (ended_at) return false;
  if (access === "admin" || manages.some((top) => `${role}/`.startsWith(`${top}/`))) return true;
  /** @type {Framework | undefined} */
  const framework = access === "framework" ? await find(pathOf(framework_id)) : undefined;
  return framework?.principal !== undefined && framework.principal === principal;
}

/** @param {Task} task */
export function steering(task) {
  if (typed.has("cancel")) {
    return [
      h("span", {}, consequences(task)),
      button("button.danger", "Yes, cancel it", true, () => void act("task", () => cancel(task))),
      button("button.cancel", "Keep it", true, () => ask(false)),
    ];
  }
  return [waits(task) && priorityForm(task), task.state !== "TASK_KILLING" && button("button.cancel", "Cancel task", true, () => ask(true))];
}

/** @param {Task} task */
const consequences = (task) => [
  waits(task) ? "It loses its place for good." : `It gets ${graceSeconds} s to stop.`,
  waits(task) && task.gang_id && "The rest of its gang may then start without it.",
  "Any task that is to run after it is cancelled too.",
].filter(Boolean).join(" ");

/** @param {boolean} asking */
function ask(asking) {
  if (asking) typed.set("cancel", "");
  else typed.delete("cancel");
  redraw();
}

/** @param {Task} task */
async function cancel(task) {
  await send("DELETE", pathOf(subjectOf(task)), undefined, { grace_seconds: String(graceSeconds) });
  return "The task is cancelled.";
}

/** @param {Task} task */
function priorityForm(task) {
  async function change() {
    const priority = Number(typed.get("priority") ?? task.priority);
    await send("PATCH", pathOf(subjectOf(task)), { priority, if_state: task.state });
    return `The priority of ${task.gang_id ? "the whole gang" : "the task"} is ${priority}. Higher goes first, within its framework and role.`;
  }
  const whole = { ...field("priority", "Priority", String(task.priority)), type: "number", required: true, min: -(2 ** 31), max: 2 ** 31 - 1 };
  return h("form.priority", { onsubmit: submitting("task", change) }, h("label", {}, "Priority", h("input", whole)), h("button", { type: "submit" }, "Set"));
}
