// Who is waiting, since when, until when, and why.

import { Failure } from "../lib/api.js";
import { find, subjectOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { count, number, since, span } from "../lib/format.js";
import { param } from "../lib/route.js";
import { withDepartures } from "../parts/departures.js";
import { fate } from "../parts/fate.js";
import { choice, roleChoice, search, someOf } from "../parts/filters.js";
import { amounts, card, heading, link, nothing, opener, pairs, tag, tags } from "../parts/layout.js";
import { agentLink, frameworkLink, joined, taskLink } from "../parts/links.js";
import { onePage, pager, readPage, table } from "../parts/tables.js";
import { constraintWords, states, stateTags, taskLayout, waits } from "../parts/tasklist.js";
import { expectedStart, length, moment } from "../parts/times.js";
import { readWhy, whyButton } from "../parts/why.js";

/** @import {FoundTasks, Queue, QueueRows} from "../lib/wire.js" */
/** @import {Row} from "../parts/departures.js" */

const orders = [["", "Soonest first"], ["waited", "Longest wait"]];
const memberPaging = { name: "members", size: 24 };
const mostElsewhere = 5;
const supposing = "An estimate supposes that no other task arrives. “About” marks a guess from past run times.";

/** @type {import("../parts/tables.js").Column<Row>[]} */
const columns = [
  { name: "Task", kind: "name", cell: ({ id, first, tasks }) => [taskLink(first), h("small", {}, joined([first.name, ...pairs(first.labels)])),
    tasks > 1 && opener("row", id, `and ${number(tasks - 1)} more ${first.gang_id ? "of its gang" : "like it"}`, "button.more")] },
  { name: "Role", kind: "text", cell: ({ first }) => [first.role, h("small", {}, joined([frameworkLink(first.framework_id), first.user !== first.framework_id && first.user]))] },
  { name: "Each asks for", kind: "asks wide", cell: (row) => [amounts(row.first.resources), terms(row)] },
  { name: "Waiting for", kind: "number", cell: waited },
  { name: "Starts", kind: "starts wide", cell: start },
  { name: "", kind: "number", cell: ({ first }) => whyButton(subjectOf(first), waits(first) ? "Why?" : "More") },
];

/** @type {import("./all.js").View} */
export async function waiting(cluster) {
  const [q, role, order, row, page] = ["q", "role", "order", "row", "page"].map(param), searched = q.trim();
  /** @type {[Promise<QueueRows | Failure>, Promise<Queue | Failure> | undefined, Promise<FoundTasks | undefined> | undefined]} */
  const reading = [
    readPage("v1/queue/rows", { q, role, order }),
    row ? readPage("v1/queue", { q, role, row }, memberPaging) : undefined,
    searched ? find("v1/tasks/search", { q, role, state: states.filter((state) => !waits({ state })), limit: String(mostElsewhere) }) : undefined,
  ];
  const [why, queue, opened, elsewhere] = await Promise.all([readWhy(), ...reading]);
  /** @param {import("../lib/dom.js").Child} summary */
  const top = (summary) => heading("Waiting", summary, search("Search waiting tasks", true), roleChoice(cluster.roles), choice("order", "Order", orders));
  if (queue instanceof Failure) return () => [top(""), h("section.card", {}, nothing("Nothing here", queue.message))];
  const rows = await withDepartures(JSON.stringify([q, role, order, page]), queue.rows);
  /** @param {Row} each */
  function below({ id, first }) {
    const subject = subjectOf(first), answer = waits(first) ? why(subject) : subject === param("why") && fate(first);
    const parts = [answer, id === row && id === param("row") && members(opened)].filter(Boolean);
    return parts.length > 0 && parts;
  }
  const filtered = `${role && ` in ${role}`}${searched && ` for “${searched}”`}`, others = notWaiting(elsewhere, { q, role });
  return () => [
    top(`${someOf(queue.tasks, filtered ? cluster.waiting : 0, "waiting task")}${filtered}.`),
    (rows.length > 0 || !others) && h("section.card", {}, rows.length === 0 && !filtered ? nothing("Nobody is waiting", "Every submitted task is placed.")
      : onePage(rows, queue.total, { columns, key: ({ id }) => id, below }, rows.length > 0 && supposing)),
    others?.(),
  ];
}

/** Returns what draws the other tasks that a search finds, if there are any. @param {FoundTasks | undefined} found @param {{q: string, role: string}} query */
function notWaiting(found, query) {
  if (!found?.total) return undefined;
  const name = `${count(found.total, "task")} that ${found.total > 1 ? "match are" : "matches is"} not waiting`;
  return () => card(name, link("Show in Tasks", "tasks", query), table(found.tasks, taskLayout));
}

/** @param {Row} row */
const terms = ({ first, holds }) => tags(
  first.gang_size !== undefined && tag(`Gang of ${number(first.gang_size)}`), first.same && tag(`Same ${first.same.join(", ")}`),
  first.constraints.map((constraint) => tag(constraintWords(constraint), "info")),
  first.time_limit_seconds !== undefined && tag(`Limit ${length(first.time_limit_seconds)}`),
  first.priority !== 0 && tag(`Priority ${first.priority}`), first.preemptible && tag("Preemptible"),
  waits(first) && first.attempt > 1 && tag(`Attempt ${first.attempt}`), first.blocked && tag("After other tasks"),
  holds.length > 0 && h("span.tag.warn", {}, "Holds ", holds.length > 1 ? count(holds.length, "agent") : agentLink(holds[0])));

/** @param {Row} row */
function waited({ first, since: from, leftAt }) {
  const until = leftAt !== undefined && (first.placed_at ?? first.ended_at);
  return h("time", { title: `Since ${moment(from)}` }, until ? span(Date.parse(until) - Date.parse(from)) : since(from));
}

/** @param {Row} row */
function start(row) {
  const { agent_id, hostname } = row.first;
  if (row.leftAt === undefined) return [expectedStart(row), h("small", {}, `position ${number(row.position ?? 0)}`)];
  return [tags(stateTags(row.first)), h("small", {}, agent_id ? ["Started on ", agentLink(agent_id, hostname)] : "Never started")];
}

/** @param {Queue | Failure | undefined} queue */
function members(queue) {
  return queue && !(queue instanceof Failure) && h("div.members", {},
    h("ol", {}, queue.tasks.map((task) => h("li", {}, h("span.quiet", {}, number(task.position ?? 0)), taskLink(task), expectedStart(task)))),
    pager(queue.total, memberPaging));
}
