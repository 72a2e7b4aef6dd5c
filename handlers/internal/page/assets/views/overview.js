// How full the cluster is, who has what, and who waits.

import { list } from "../lib/api.js";
import { parentOf } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { fullness } from "../parts/fullness.js";
import { card, caveat, heading, link, nothing, table, tag } from "../parts/layout.js";
import { machines } from "../parts/machines.js";
import { meterKey, roleLayout, shares } from "../parts/roletree.js";
import { longestWaits, readWaits } from "../parts/waits.js";
import { welcome } from "../parts/welcome.js";

const mostRoles = 10, mostResources = 3;

let guiding = false;

/** @type {import("./all.js").View} */
export async function overview(cluster) {
  // The commands stay after the first has run, until there is a task to show.
  guiding = cluster.agents === 0 || (guiding && cluster.running + cluster.waiting === 0);
  if (guiding) return () => welcome(cluster.agents > 0);
  const [agents, waits] = await Promise.all([list("agents"), readWaits()]);
  return () => [
    heading("Overview", [`${count(cluster.agents, "agent")} · ${count(cluster.running, "task")} placed · ${number(cluster.waiting)} waiting `,
      cluster.unreachable > 0 && tag(`${count(cluster.unreachable, "agent")} unreachable`, "bad")]),
    fullness(cluster),
    h("div.columns", {},
      card("Who has what", link("All roles", "roles"), tree(cluster)),
      card("Longest waits", link("All waiting", "waiting"), longestWaits(waits))),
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
