// How full the cluster is, who has what, and who waits.

import { list } from "../lib/api.js";
import { latest } from "../lib/background.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { difference, isShort, overFirst, readStandings, underFirst } from "../lib/standing.js";
import { fullness } from "../parts/fullness.js";
import { card, heading, link, nothing, tag } from "../parts/layout.js";
import { machines } from "../parts/machines.js";
import { isFlat, orderChoice, ordered, roleKey, roleLayout } from "../parts/roletree.js";
import { shares } from "../parts/shares.js";
import { caveat, table } from "../parts/tables.js";
import { unread } from "../parts/trouble.js";
import { longestWaits, readWaits } from "../parts/waits.js";
import { welcome } from "../parts/welcome.js";

/** @import {Standing} from "../lib/standing.js" */

const usualRoles = 10, mostUnder = 25, mostStarved = 200, leastOthers = 3, mostResources = 3;

let guiding = false;

/** @type {import("./all.js").View} */
export async function overview(cluster) {
  // The commands stay after the first has run, until there is a task to show.
  guiding = cluster.agents === 0 || (guiding && cluster.running + cluster.waiting === 0);
  if (guiding) return () => welcome(cluster.agents > 0);
  const standings = readStandings(cluster), waits = latest("waits", readWaits), agents = latest("agents", () => list("agents"));
  return () => [
    heading("Overview", [`${count(cluster.agents, "agent")} · ${count(cluster.running, "task")} placed · ${number(cluster.waiting)} waiting `,
      cluster.unreachable > 0 && tag(`${count(cluster.unreachable, "agent")} unreachable`, "bad")]),
    fullness(cluster),
    h("div.overview", {},
      whoHasWhat(standings(), cluster.resources),
      card("Longest waits", link("All waiting", "waiting", { order: "waited" }), waits.value ? longestWaits(waits.value) : unread(waits.failure)),
      card("Agents", link("All agents", "agents"), !agents.value ? unread(agents.failure)
        : h("div.body", {}, machines(agents.value.items), caveat(agents.value) && h("small", {}, caveat(agents.value))))),
    card("Dominant shares", undefined, shares(cluster, "")),
  ];
}

/** @param {import("../lib/standing.js").Standings} read @param {import("../lib/cluster.js").Resource[]} resources */
function whoHasWhat(read, resources) {
  const { standings } = read;
  if (standings.length === 0) return card("Who has what", undefined, nothing("No roles yet", "A role appears with its first framework, quota or weight."));
  const shown = notable(standings), cut = shown.length < standings.length, usual = standings.length > usualRoles ? "under" : "name";
  const unseen = standings.filter(isShort).length - shown.filter(isShort).length;
  return card("Who has what", h("div.controls", {}, orderChoice(usual), link("All roles", "roles")),
    table(ordered(shown, usual), roleLayout(telling(resources, shown), cut || isFlat(usual), false)),
    h("div.foot", {}, roleKey(read), cut && h("span", {}, `${number(shown.length)} of ${count(standings.length, "role")}. `,
      unseen > 0 ? link(`Also starved or under: ${number(unseen)} more`, "roles", { sort: "under" }) : read.shares.value && "None of the others is starved or under.")));
}

/** Those that are short come first. The table grows for them, and keeps room for some that have too much. @param {Standing[]} standings */
function notable(standings) {
  const short = standings.filter(isShort).sort(underFirst).filter(({ starved }, i) => i < (starved ? mostStarved : mostUnder));
  const others = standings.filter((role) => !isShort(role)).sort((a, b) => b.beyond.length - a.beyond.length || overFirst(a, b) || b.dominant_share - a.dominant_share);
  return [...short, ...others.slice(0, Math.max(usualRoles - short.length, leastOthers))];
}

/**
 * The first few resources. The last gives way to one that alone has a role over or under.
 * @param {import("../lib/cluster.js").Resource[]} resources @param {Standing[]} standings
 */
function telling(resources, standings) {
  const usual = resources.slice(0, mostResources);
  const firstGaps = standings.map(({ share }) => resources.findIndex(({ name }) => share && difference(share, name) !== 0));
  const other = firstGaps.find((i) => i >= mostResources);
  return other === undefined ? usual : usual.with(-1, resources[other]);
}
