// The frameworks and what they hold.

import { list } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { matching, search, someOf } from "../parts/filters.js";
import { amounts, heading, tag, tags } from "../parts/layout.js";
import { caveat, paged } from "../parts/tables.js";
import { readWhy, whyButton } from "../parts/why.js";

const mostRoles = 5;

/** @type {import("../parts/tables.js").Column<import("../lib/wire.js").Framework>[]} */
const columns = [
  { name: "Framework", kind: "name", cell: ({ id, name, user }) => [name, id !== name && h("small", {}, id), user && h("small", {}, user)] },
  { name: "Roles", kind: "text", cell: ({ roles }) => roles.slice(0, mostRoles).join(", ") + (roles.length > mostRoles ? ` and ${number(roles.length - mostRoles)} more` : "") },
  { name: "State", kind: "state", cell: (f) => tags(f.active ? tag("Active", "good") : tag("Inactive", "warn"), f.suppressed_roles.length > 0 && tag("Suppressed")) },
  { name: "In use", kind: "asks", cell: (f) => [amounts(f.allocated) || "–", amounts(f.offered) && h("small", {}, `offered ${amounts(f.offered)}`)] },
  { name: "Waiting", kind: "number", cell: (f) => (f.pending_tasks > 0 ? h("span.badge", {}, number(f.pending_tasks)) : "–") },
  { name: "", kind: "number", cell: ({ id, mode }) =>
    h("div.actions", {}, mode === "offers" && whyButton(id, "Explain offers"), h("a.button.small", { href: href("tasks", { framework: id }) }, "Tasks")) },
];

/** @type {import("./all.js").View} */
export async function frameworks() {
  const [all, why] = await Promise.all([list("frameworks"), readWhy()]);
  return () => {
    const shown = matching(all.items, (f) => [f.id, f.name, f.user, ...f.roles], { fieldsOf: (f) => ({ ...f, framework: f.id }) });
    return [
      heading("Frameworks", `${someOf(shown.length, all.items.length, "client")} of this cluster.`, search("Search names, users and roles")),
      h("section.card", {}, paged(shown, { columns, key: ({ id }) => id, below: ({ id }) => why(id) }, caveat(all))),
    ];
  };
}
