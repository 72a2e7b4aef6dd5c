// Says how much of the past the server keeps.

import { get, kept } from "../lib/api.js";
import { count } from "../lib/format.js";

const keepFor = 60_000;

export async function readRetention() {
  /** @type {{max_completed_tasks_per_framework: number}} */
  const config = await kept("config", () => get("v1/config"), () => keepFor);
  return `Old tasks leave the history: a framework keeps its last ${count(config.max_completed_tasks_per_framework, "ended task")}, and as many older failures of commands.`;
}
