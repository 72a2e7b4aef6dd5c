// Who is waiting, since when, and why.

import { h } from "../lib/dom.js";
import { bundle, count, number, since } from "../lib/format.js";
import { param } from "../lib/route.js";
import { caveat, heading, link, matching, nothing, paged, roleChoice, search, tag, tags } from "../parts/layout.js";
import { grouped, readWaiting } from "../parts/queue.js";
import { readWhy, whyButton } from "../parts/why.js";

/** @type {import("../parts/layout.js").Column<import("../parts/queue.js").Group>[]} */
const columns = [
  { name: "Task", kind: "name", cell: ({ first, tasks }) => [first.id, tasks.length > 1 && h("small", {}, `and ${number(tasks.length - 1)} more like it`)] },
  { name: "Role", cell: ({ first }) => first.role },
  { name: "Framework", cell: ({ first }) => [link(first.framework_id, "frameworks", { q: first.framework_id }), first.user && h("small", {}, first.user)] },
  { name: "Each asks for", kind: "amounts", cell: ({ first, holds }) => [bundle(first.resources), tags(
    first.gang_size !== undefined && tag(`Gang of ${number(first.gang_size)}`), first.same && tag(`Same ${first.same.join(", ")}`),
    first.preemptible && tag("Preemptible"),
    holds.length > 0 && tag(`Holds ${holds.length > 1 ? count(holds.length, "agent") : holds[0]}`, "warn"))] },
  { name: "Waiting for", kind: "number", cell: ({ first }) => h("time", { title: new Date(first.submitted_at).toLocaleString() }, since(first.submitted_at)) },
  { name: "", kind: "number", cell: ({ subject }) => whyButton(subject, "Why?") },
];

/** @type {import("./all.js").View} */
export async function waiting(cluster) {
  const [pending, why] = await Promise.all([readWaiting(param("role")), readWhy()]);
  const groups = grouped(pending.items);
  return () => [
    heading("Waiting", `${count(cluster.waiting, "task")}, longest wait first.`, search("Search waiting tasks"), roleChoice(cluster.roles)),
    h("section.card", {}, cluster.waiting === 0 ? nothing("Nobody is waiting", "Every submitted task is placed.") : paged(
      matching(groups, ({ first, tasks }) => [first.role, first.framework_id, first.user, ...tasks.map(({ id }) => id)]),
      { columns, key: ({ subject }) => subject, below: ({ subject }) => why(subject) }, caveat(pending))),
  ];
}
