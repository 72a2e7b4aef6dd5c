// The views, in the order of their tabs.

import { agents } from "./agents.js";
import { frameworks } from "./frameworks.js";
import { overview } from "./overview.js";
import { roles } from "./roles.js";
import { schedule } from "./schedule.js";
import { task } from "./task.js";
import { tasks } from "./tasks.js";
import { usage } from "./usage.js";
import { waiting } from "./waiting.js";
import { whatIf } from "./whatif.js";

/** @import {Cluster} from "../lib/cluster.js" */
/** @import {Child} from "../lib/dom.js" */

/**
 * A view reads what it needs, and returns a function that draws it as often as the filters change.
 * @typedef {(cluster: Cluster) => Promise<() => Child>} View
 */

/** One that is under another has no tab of its own. @type {{path: string, name: string, view: View, under?: string}[]} */
export const views = [
  { path: "", name: "Overview", view: overview },
  { path: "roles", name: "Roles", view: roles },
  { path: "waiting", name: "Waiting", view: waiting },
  { path: "schedule", name: "Schedule", view: schedule },
  { path: "agents", name: "Agents", view: agents },
  { path: "frameworks", name: "Frameworks", view: frameworks },
  { path: "tasks", name: "Tasks", view: tasks },
  { path: "task", name: "Task", view: task, under: "tasks" },
  { path: "what-if", name: "What if", view: whatIf },
  { path: "usage", name: "Usage", view: usage },
];
