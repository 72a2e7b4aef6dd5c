// The role tree, with use against due and quota, house rules, and shares over time.

import { parentOf } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { count, number } from "../lib/format.js";
import { param } from "../lib/route.js";
import { isShort, readStandings } from "../lib/standing.js";
import { choice, matching, search } from "../parts/filters.js";
import { card, heading, link } from "../parts/layout.js";
import { isFlat, orderChoice, ordered, roleKey, roleLayout } from "../parts/roletree.js";
import { houseRules } from "../parts/rules.js";
import { shares } from "../parts/shares.js";
import { paged } from "../parts/tables.js";

/** @type {import("./all.js").View} */
export async function roles(cluster) {
  const parents = [...new Set(cluster.roles.map(({ role }) => parentOf(role)))].map((parent) => [parent, parent ? `Within ${parent}` : "Top-level roles"]);
  const standings = readStandings(cluster);
  return () => {
    const read = standings(), shown = matching(read.standings, ({ role, users }) => [role, ...users]), short = shown.filter(isShort).length;
    const summary = [count(shown.length, "role"), short > 0 && [", ", link(`${number(short)} starved or under`, "roles", { sort: "under", q: param("q") })],
      ". A bar spans the whole cluster, and a role's amounts include its children's."];
    return [
      heading("Roles", summary, search("Search roles and users"), orderChoice("name")),
      h("section.card", {}, paged(ordered(shown, "name"), roleLayout(cluster.resources, param("q") !== "" || isFlat("name"), true), shown.length > 0 && roleKey(read))),
      houseRules(shown),
      card("Dominant shares", parents.length > 1 && choice("within", "Roles to compare", parents), shares(cluster, param("within"))),
    ];
  };
}
