// How full the cluster is, who has what, and who waits.

import { list } from "../lib/api.js";
import { parentOf } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { bundle, count, number, since } from "../lib/format.js";
import { fullness } from "../parts/fullness.js";
import { card, caveat, heading, link, nothing, table, tag } from "../parts/layout.js";
import { machines } from "../parts/machines.js";
import { grouped, readWaiting } from "../parts/queue.js";
import { meterKey, roleLayout, shares } from "../parts/roletree.js";
import { welcome } from "../parts/welcome.js";
import { readWhy, whyButton } from "../parts/why.js";

const mostRoles = 10, mostResources = 3, mostGroups = 5;

let guiding = false;

/** @type {import("./all.js").View} */
export async function overview(cluster) {
  // The commands stay after the first has run, until there is a task to show.
  guiding = cluster.agents === 0 || (guiding && cluster.running + cluster.waiting === 0);
  if (guiding) return () => welcome(cluster.agents > 0);
  const [agents, waiting, why] = await Promise.all([list("agents"), readWaiting(), readWhy()]);
  const groups = grouped(waiting.items).slice(0, mostGroups);
  return () => [
    heading("Overview", [`${count(cluster.agents, "agent")} · ${count(cluster.running, "task")} placed · ${number(cluster.waiting)} waiting `,
      cluster.unreachable > 0 && tag(`${count(cluster.unreachable, "agent")} unreachable`, "bad")]),
    fullness(cluster),
    h("div.columns", {},
      card("Who has what", link("All roles", "roles"), tree(cluster)),
      card("Longest waits", link("All waiting", "waiting"),
        groups.length > 0 ? h("ul.queue", {}, groups.map((group) => wait(group, why))) : nothing("Nobody is waiting", "Every submitted task is placed."),
        !waiting.whole && h("div.foot", {}, `Among the first ${number(waiting.items.length)} by id.`))),
    h("div.columns", {},
      card("Dominant shares", h("small", {}, "Divided by weight, so equal is fair"), shares(cluster, "")),
      card("Agents", link("All agents", "agents"), h("div.body", {}, machines(agents.items), caveat(agents) && h("small", {}, caveat(agents))))),
  ];
}

/** @param {import("../lib/cluster.js").Cluster} cluster */
function tree({ roles, resources }) {
  if (roles.length === 0) return nothing("No roles yet", "A role appears with its first framework, quota or weight.");
  const shown = roles.length <= mostRoles ? roles
    : roles.filter(({ role }) => !parentOf(role)).sort((a, b) => b.dominant_share - a.dominant_share).slice(0, mostRoles);
  return [
    table(shown, roleLayout(resources.slice(0, mostResources), false)),
    h("div.foot", {}, meterKey(), shown.length < roles.length && `The largest top-level roles, of ${count(roles.length, "role")}`),
  ];
}

/** @param {import("../parts/queue.js").Group} group @param {(subject: string) => import("../lib/dom.js").Child} why */
function wait({ subject, first, tasks }, why) {
  const explanation = why(subject);
  return [
    h("li", { "data-key": subject },
      h("div.name", {}, h("b", {}, first.role), h("small", {}, `${number(tasks.length)} × ${bundle(first.resources)}`)),
      h("span.number", {}, since(first.submitted_at)),
      whyButton(subject, "Why?")),
    explanation && h("li.why", {}, explanation),
  ];
}
