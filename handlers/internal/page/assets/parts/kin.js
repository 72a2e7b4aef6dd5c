// The tasks that one is bound to: its gang, and those that must finish first.

import { find, pathOf, subjectOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { exactly } from "../lib/search.js";
import { card, foot, link, tag, tags } from "./layout.js";
import { gangLink, taskLink } from "./links.js";
import { place, stateTags } from "./tasklist.js";

/** @import {FoundTasks, Outcome, Task} from "../lib/wire.js" */

const mostMates = 16, mostAwaited = 8;

/** Returns what draws a card of the task's gang, if it has one. @param {Task} task */
export async function readGang({ framework_id: framework, gang_id: id, gang_size: size = 0, same, end_together }) {
  /** @type {FoundTasks | undefined} */
  const found = id ? await find("v1/tasks/search", { framework, q: exactly("gang", id), limit: String(mostMates) }) : undefined;
  const terms = ["They start together", same && `, on agents with the same ${same.join(" and ")}`, end_together && ", and all stop if one fails", "."];
  return () => id && found && card(`Gang of ${number(size)}`, gangLink(id, "Show in Tasks"),
    h("ul.kin", {}, found.tasks.toSorted((a, b) => (a.gang_rank ?? 0) - (b.gang_rank ?? 0)).map((mate) =>
      h("li", {}, h("span.name", {}, taskLink(mate), h("small", {}, `rank ${mate.gang_rank}`)), h("span.name", {}, place(mate)), tags(stateTags(mate))))),
    foot([terms, found.total > mostMates && ` These are ${mostMates} of them.`]));
}

/** Returns what draws a card of what the task comes after, if anything. @param {Task} task */
export async function readAwaited({ framework_id, after = [] }) {
  const rows = await Promise.all(after.slice(0, mostAwaited).map((id) => readOne({ framework_id, id })));
  return () => after.length > 0 && card("Comes after", undefined,
    h("ul.kin", {}, rows.map((row) => h("li", {}, row()))), foot(after.length > mostAwaited && `And ${count(after.length - mostAwaited, "other")}.`));
}

/** The id is a task's, or that of a submission with copies. @param {import("../lib/wire.js").TaskRef} named */
async function readOne(named) {
  const { framework_id: framework, id } = named;
  /** @type {Task | undefined} */
  const task = await find(pathOf(subjectOf(named)));
  if (task) return () => [h("span.name", {}, taskLink(task)), tags(stateTags(task))];
  /** @type {Outcome | undefined} */
  const copies = await find(`${pathOf(subjectOf(named))}/outcome`);
  if (!copies) return () => [h("span.name", {}, id), tag("No longer in the history")];
  const { tasks, left, failure } = copies;
  return () => [h("span.name", {}, link(id, "tasks", { framework, copy_of: id, state: "any" })),
    tags(tag(`${number(tasks - left)} of ${number(tasks)} ended`), failure && h("span.tag.bad", {}, taskLink(failure), " did not finish"))];
}
