// A task in a few words, and a table of them.

import { subjectOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { number, since, words } from "../lib/format.js";
import { amounts, pairs, tag, tags } from "./layout.js";
import { agentLink, gangLink, joined, taskLink } from "./links.js";
import { fromNow, length } from "./times.js";
import { whyButton } from "./why.js";

/** @import {Task} from "../lib/wire.js" */

/** @type {Record<string, "good" | "warn" | "bad" | "info" | undefined>} */
const tones = {
  TASK_PENDING: "warn", TASK_STAGING: "info", TASK_STARTING: "info", TASK_RUNNING: "good", TASK_KILLING: "warn",
  TASK_UNREACHABLE: "bad", TASK_FINISHED: undefined, TASK_FAILED: "bad", TASK_KILLED: undefined, TASK_LOST: "bad",
};

export const states = Object.keys(tones);

/** @param {{state: string}} task */
export const waits = ({ state }) => state === "TASK_PENDING";

/** @param {string} state */
export const stateWords = (state) => (waits({ state }) ? "Waiting" : words(state));

/** @param {Task} task */
export const stateTags = ({ state, reason, exit_code, attempt }) => [
  tag(stateWords(state), tones[state]), reason && tag(words(reason)), Boolean(exit_code) && tag(`Exit code ${exit_code}`), attempt > 1 && tag(`Attempt ${attempt}`),
];

/** @param {Task} task */
export const place = ({ agent_id, hostname, gpu_indices }) =>
  agent_id && [agentLink(agent_id, hostname), gpu_indices.length > 0 && h("small", {}, `GPU ${gpu_indices.join(", ")}`)];

/** @param {Task["constraints"][number]} constraint */
export function constraintWords({ attribute, op, values = [] }) {
  const verb = { in: "is", not_in: "is not", exists: "is set", not_exists: "is not set" }[op] ?? op;
  return `${attribute} ${verb} ${values.join(" or ")}`.trim();
}

/** @param {Task} task */
const about = ({ name, framework_id, user, gang_id, gang_rank, gang_size, labels }) =>
  joined([name, framework_id, user !== framework_id && user, gang_id && gangLink(gang_id, `gang ${gang_id}, rank ${gang_rank} of ${number(gang_size ?? 0)}`), ...pairs(labels)]);

/** @param {Task} task */
function timeLeft({ ended_at, kill_at, deadline_at, time_limit_seconds: limit }) {
  if (ended_at) return undefined;
  if (kill_at) return `killed ${fromNow(kill_at)}`;
  return deadline_at ? `limit ${fromNow(deadline_at)}` : limit !== undefined && `may run ${length(limit)}`;
}

/** @type {import("./tables.js").Layout<Task>} */
export const taskLayout = {
  key: subjectOf,
  columns: [
    { name: "Task", kind: "name", cell: (task) => [taskLink(task), h("small", {}, about(task))] },
    { name: "Role", kind: "text", cell: (task) => task.role },
    { name: "State", kind: "state", cell: (task) => tags(stateTags(task), task.preemptible && tag("Preemptible")) },
    { name: "Since", kind: "number", cell: (task) => [since(task.ended_at ?? task.placed_at ?? task.submitted_at), h("small", {}, timeLeft(task))] },
    { name: "Resources", kind: "asks", cell: (task) => amounts(task.resources) },
    { name: "Agent", kind: "wide", cell: (task) => (waits(task) ? whyButton(subjectOf(task), "Why none?") : place(task)) },
  ],
};
