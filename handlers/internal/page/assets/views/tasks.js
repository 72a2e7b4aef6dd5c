// Tasks, filtered by the server and searched here.

import { list } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bundle, count, since, words } from "../lib/format.js";
import { param } from "../lib/route.js";
import { caveat, choice, heading, link, matching, paged, pairs, roleChoice, search, tag, tags } from "../parts/layout.js";
import { readWhy, whyButton } from "../parts/why.js";

/** @import {Task} from "../lib/wire.js" */

/** @type {Record<string, "good" | "warn" | "bad" | "info" | undefined>} */
const tones = {
  TASK_PENDING: "warn", TASK_STAGING: "info", TASK_STARTING: "info", TASK_RUNNING: "good", TASK_KILLING: "warn",
  TASK_UNREACHABLE: "bad", TASK_FINISHED: undefined, TASK_FAILED: "bad", TASK_KILLED: undefined, TASK_LOST: "bad",
};

/** @param {Task} task */
const key = (task) => `${task.framework_id}/${task.id}`;

/** @param {Task} task */
const about = ({ framework_id, user, gang_id, gang_rank, gang_size, labels }) =>
  [framework_id, user, gang_id && `gang ${gang_id}, rank ${gang_rank} of ${gang_size}`, ...pairs(labels)].filter(Boolean);

/** @type {import("../parts/layout.js").Column<Task>[]} */
const columns = [
  { name: "Task", kind: "name", cell: (task) => [task.id, h("small", {}, about(task).join(" · "))] },
  { name: "Role", cell: (task) => task.role },
  { name: "State", cell: (task) => tags(tag(words(task.state), tones[task.state]), task.reason && tag(words(task.reason)), task.preemptible && tag("Preemptible")) },
  { name: "Since", kind: "number", cell: (task) => since(task.ended_at ?? task.placed_at ?? task.submitted_at) },
  { name: "Resources", kind: "amounts", cell: (task) => bundle(task.resources) },
  { name: "Agent", kind: "wide", cell: place },
];

/** @param {Task} task */
function place(task) {
  if (task.state === "TASK_PENDING") return whyButton(key(task), "Why none?");
  return task.agent_id && [
    link(task.hostname ?? task.agent_id, "agents", { q: task.agent_id }),
    task.gpu_indices.length > 0 && h("small", {}, `GPU ${task.gpu_indices.join(", ")}`),
  ];
}

/** @type {import("./all.js").View} */
export async function tasks(cluster) {
  const [state, role, agent, framework] = ["state", "role", "agent", "framework"].map(param);
  const [all, why] = await Promise.all([list("tasks", { state, active: state ? "" : "true", role, agent, framework }), readWhy()]);
  const scope = (framework && ` of ${framework}`) + (agent && ` on ${agent}`);
  return () => {
    const shown = matching(all.items, (task) => [task.id, task.role, task.hostname, ...about(task)]);
    return [
      heading("Tasks", [`${count(shown.length, "task")}${scope}. `, scope && link("Show all", "tasks")], search("Search ids, users, agents and labels"),
        roleChoice(cluster.roles), choice("state", "State", [["", "Not ended"], ...Object.keys(tones).map((name) => [name, words(name)])])),
      h("section.card", {}, paged(shown, { columns, key, below: (task) => why(key(task)) }, caveat(all))),
    ];
  };
}
