// The role tree, with use against quota, and shares over time.

import { parentOf } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { param } from "../lib/route.js";
import { card, choice, heading, matching, paged, search } from "../parts/layout.js";
import { meterKey, roleLayout, shares } from "../parts/roletree.js";

/** @type {import("./all.js").View} */
export async function roles(cluster) {
  const parents = [...new Set(cluster.roles.map(({ role }) => parentOf(role)))].map((parent) => [parent, parent ? `Within ${parent}` : "Top-level roles"]);
  return () => [
    heading("Roles", "Each bar spans the whole cluster, and a role's amounts include its children's.", search("Search roles")),
    h("section.card", {}, paged(matching(cluster.roles, ({ role }) => [role]), roleLayout(cluster.resources, param("q") !== ""), cluster.roles.length > 0 && meterKey())),
    card("Dominant shares", parents.length > 1 && choice("within", "Roles to compare", parents), shares(cluster, param("within"))),
  ];
}
