// Waiting tasks, with those that are alike taken together.

import { list } from "../lib/api.js";

/** @import {Task} from "../lib/wire.js" */
/** @typedef {{subject: string, first: Task, tasks: Task[], holds: string[]}} Group */

/** @param {string} [role] */
export const readWaiting = (role) => list("tasks", { state: "TASK_PENDING", role });

/** The group with the longest wait comes first. @param {Task[]} tasks @returns {Group[]} */
export function grouped(tasks) {
  const oldestFirst = tasks.toSorted((a, b) => Date.parse(a.submitted_at) - Date.parse(b.submitted_at));
  const groups = Map.groupBy(oldestFirst, (t) => JSON.stringify([t.framework_id, t.role, t.resources, t.constraints, t.preemptible, t.priority, t.gang_size, t.same]));
  return [...groups.values()].map((alike) => ({
    subject: `${alike[0].framework_id}/${alike[0].id}`,
    first: alike[0],
    tasks: alike,
    holds: [...new Set(alike.flatMap((task) => task.hold_agent_id ?? []))],
  }));
}
