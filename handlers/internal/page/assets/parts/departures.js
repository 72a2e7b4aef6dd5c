// Keeps a row of the queue on the screen for a while after its task has left, so that it can say where that went.

import { find, pathOf, subjectOf } from "../lib/ask.js";
import { param } from "../lib/route.js";
import { waits } from "./tasklist.js";

/** @import {QueueRow, Task} from "../lib/wire.js" */
/** @typedef {QueueRow & {leftAt?: number}} Row */

const keepFor = 30_000;
/** Each costs a call at every poll. */
const mostKept = 6;

/** @type {{listing: string, rows: Row[]}} */
let last = { listing: "", rows: [] };

/**
 * Adds the tasks that led a row and have left, each in its old place. The one whose explanation is open stays until that is closed.
 * @param {string} listing the filters and page, since a row that they hide has not left @param {QueueRow[]} rows @returns {Promise<Row[]>}
 */
export async function withDepartures(listing, rows) {
  const before = last.listing === listing ? last.rows : [], open = param("why");
  const present = new Set(rows.map((row) => subjectOf(row.first)));
  const missing = before.filter(({ first, leftAt = Infinity }) => !present.has(subjectOf(first)) && Date.now() - leftAt < keepFor)
    .sort((a, b) => (b.leftAt ?? Date.now()) - (a.leftAt ?? Date.now())).slice(0, mostKept);
  const subjects = new Set([...missing.map((row) => subjectOf(row.first)), open].filter((subject) => subject.includes("/") && !present.has(subject)));
  /** @type {(Task | undefined)[]} */
  const tasks = await Promise.all([...subjects].map((subject) => find(pathOf(subject))));
  /** @param {Task} task */
  const placeOf = (task) => before.findIndex(({ first }) => subjectOf(first) === subjectOf(task));
  /** @type {Row[]} */
  const all = [...rows];
  for (const task of tasks.flatMap((each) => (each && !waits(each) ? each : [])).sort((a, b) => placeOf(a) - placeOf(b))) {
    const leftAt = before[placeOf(task)]?.leftAt ?? Date.now();
    all.splice(Math.max(placeOf(task), 0), 0, { id: subjectOf(task), tasks: 1, first: task, since: task.submitted_at, holds: [], leftAt });
  }
  last = { listing, rows: all };
  return all;
}
