// What has happened to a task, and what is due to.

import { h } from "../lib/dom.js";
import { span, words } from "../lib/format.js";
import { agentLink } from "./links.js";
import { basisWords, moment } from "./times.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Estimate, Stay, Task} from "../lib/wire.js" */

/** @param {string} from @param {string} to */
const between = (from, to) => span(Date.parse(to) - Date.parse(from));

/** @param {string | undefined} time @param {Child} text */
const past = (time, text) => time && h("li", {}, h("time", {}, moment(time, true)), h("span", {}, text));

/** @param {string | undefined} time @param {Child} text */
const due = (time, text) => time && h("li.due", {}, h("time", {}, moment(time, true)), h("span", {}, text));

/** @param {Task} task @param {Estimate | undefined} estimate @param {Stay | undefined} stay */
export function history(task, estimate, stay) {
  const { submitted_at, earlier_attempts = [], placed_at, ended_at, agent_id = "", gpu_indices: gpus, reason } = task;
  return h("ol.history", {},
    past(submitted_at, "Submitted"),
    earlier_attempts.map((attempt) => [
      past(attempt.placed_at, ["Placed on ", agentLink(attempt.agent_id)]),
      past(attempt.ended_at, `Queued again after ${between(attempt.placed_at, attempt.ended_at)}: ${words(attempt.reason).toLowerCase()}`),
    ]),
    placed_at && past(placed_at, ["Placed on ", agentLink(agent_id, task.hostname), gpus.length > 0 && `, GPU ${gpus.join(", ")}`,
      `, after waiting ${between(earlier_attempts.at(-1)?.ended_at ?? submitted_at, placed_at)}`]),
    ended_at ? past(ended_at, [words(task.state), placed_at && ` after ${between(placed_at, ended_at)}`, reason && `: ${words(reason).toLowerCase()}`]) : [
      due(estimate?.estimated_start_at, `Expected to start (${basisWords(estimate?.basis)})`),
      stay?.end_basis === "guesses" && due(stay.end_at, "Expected to end (a guess)"),
      task.kill_at ? due(task.kill_at, "Killed, unless it has stopped by then") : due(task.deadline_at, "Reaches its time limit"),
    ]);
}
