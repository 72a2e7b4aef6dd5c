// Tasks, which the server filters, searches and counts.

import { Failure } from "../lib/api.js";
import { subjectOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { param } from "../lib/route.js";
import { choice, roleChoice, search } from "../parts/filters.js";
import { heading, link, nothing } from "../parts/layout.js";
import { readRetention } from "../parts/retention.js";
import { onePage, readPage } from "../parts/tables.js";
import { states, stateWords, taskLayout } from "../parts/tasklist.js";
import { readWhy } from "../parts/why.js";

/** @import {FoundTasks} from "../lib/wire.js" */

/** @type {{value: string, text: string, query: import("../lib/api.js").Query}[]} */
const scopes = [
  { value: "active", text: "Not ended", query: { active: "true" } },
  { value: "any", text: "Any state", query: {} },
  { value: "ended", text: "Ended", query: { active: "false" } },
  ...states.map((state) => ({ value: state, text: stateWords(state), query: { state } })),
];

/** Whoever searches may not know that the task has ended. */
const chosenScope = () => scopes.find(({ value }) => value === param("state")) ?? scopes[param("q").trim() ? 1 : 0];

/** @type {import("./all.js").View} */
export async function tasks(cluster) {
  const [q, role, agent, framework, copy_of] = ["q", "role", "agent", "framework", "copy_of"].map(param), scope = chosenScope();
  /** @type {Promise<FoundTasks | Failure>} */
  const reading = readPage("v1/tasks/search", { ...scope.query, q, role, agent, framework, copy_of });
  const [found, why, retention] = await Promise.all([reading, readWhy(), readRetention()]);
  const linked = (copy_of && ` submitted as ${copy_of}`) + (framework && ` of ${framework}`) + (agent && ` on ${agent}`);
  const filters = `${linked}${role && ` in ${role}`}${q.trim() && ` for “${q.trim()}”`}, ${scope.value === "any" ? "ended or not" : scope.text.toLowerCase()}`;
  return () => [
    heading("Tasks", [!(found instanceof Failure) && `${count(found.total, "task")}${filters}. `, linked && link("Show all", "tasks")],
      search("Search ids, names and labels", true), roleChoice(cluster.roles),
      choice("state", "State", scopes.map(({ value, text }) => [value, text]), chosenScope().value)),
    h("section.card", {}, found instanceof Failure ? nothing("Nothing here", found.message)
      : onePage(found.tasks, found.total, { ...taskLayout, below: (task) => why(subjectOf(task)) }, retention)),
  ];
}
