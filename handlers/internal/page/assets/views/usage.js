// Who used how much, by role and day.

import { latest } from "../lib/background.js";
import { parentOf, sum } from "../lib/cluster.js";
import { downloadCSV } from "../lib/csv.js";
import { h } from "../lib/dom.js";
import { inOrder, number, percent, title } from "../lib/format.js";
import { bySubtree, hours, hoursUnit, lastDays, readHistory } from "../lib/hours.js";
import { param } from "../lib/route.js";
import { colours, coloursOf, legend, meter, plot, roundUp } from "../parts/charts.js";
import { choice } from "../parts/filters.js";
import { button, card, heading, nothing } from "../parts/layout.js";
import { branch } from "../parts/roletree.js";
import { paged } from "../parts/tables.js";
import { unread } from "../parts/trouble.js";

/** @import {UsageGroup} from "../lib/wire-roles.js" */
/** @typedef {[role: string, groups: UsageGroup[]]} Row */

/** Past days are read from the server's disk, so not at every poll. */
const keepFor = 15_000;
const periods = [["", "Last 7 days"], ["30", "Last 30 days"], ["90", "Last 90 days"]];
/** No role has a space in its name. */
const everyone = "All roles";

/** @type {import("./all.js").View} */
export async function usage() {
  // The period is read where it is drawn, so that one's numbers never stand under another's name.
  return () => {
    const days = lastDays(Number(periods.find(([value]) => value === param("days"))?.[0]) || 7), [from, to] = [days[0], days.at(-1)];
    const { value: groups, failure } = latest(`usage ${from} ${to}`, () => readHistory(days, "day,role"), keepFor);
    const names = inOrder([...new Set(groups?.flatMap((group) => Object.keys(group.resource_seconds)))]);
    const chosen = names.includes(param("resource")) ? param("resource") : names[0], rows = tree(groups ?? [], chosen);
    const top = heading("Usage", `What tasks held from ${from} to ${to}, UTC. A role's hours include its children's.`, choice("days", "Period", periods),
      button("button", "Download CSV", names.length > 0, () => downloadCSV(`usage-${from}-to-${to}.csv`, sheet(rows, names, chosen))));
    if (!groups || names.length === 0) return [top, h("section.card", {}, groups ? nothing("No usage yet", "No task held resources in this period.") : unread(failure))];
    return [
      top,
      card(`${hoursUnit(chosen)} by day`, choice("resource", "Resource", names.map((name) => [name, title(name)])),
        chart(largestFirst([...Map.groupBy(groups, (group) => group.key.role)], chosen), chosen, days)),
      h("section.card", {}, paged(rows, layout(names, chosen, hours(groups, chosen)))),
    ];
  };
}

/** @param {Row[]} rows @param {string} name */
const largestFirst = (rows, name) => rows.sort((a, b) => hours(b[1], name) - hours(a[1], name));

/** The whole cluster, and then each subtree right after its parent. @param {UsageGroup[]} groups @param {string} name */
function tree(groups, name) {
  const children = Map.groupBy([...bySubtree(groups)].filter(([role]) => role), ([role]) => parentOf(role));
  /** @param {string} parent @returns {Row[]} */
  const under = (parent) => largestFirst(children.get(parent) ?? [], name).flatMap((row) => [row, ...under(row[0])]);
  return /** @type {Row[]} */ ([[everyone, groups], ...under("")]);
}

/** @param {string[]} names @param {string} chosen @param {number} total @returns {import("../parts/tables.js").Layout<Row>} */
const layout = (names, chosen, total) => ({
  key: ([role]) => role,
  columns: [
    { name: "Role", kind: "name", cell: ([role]) => (role === everyone ? role : branch(role, false, role)) },
    { name: `Part of all ${hoursUnit(chosen)}`, kind: "metered wide",
      cell: ([, own]) => [h("div.use", {}, percent(hours(own, chosen) / (total || 1))), meter({ total, allocated: hours(own, chosen) })] },
    ...names.map((name) => ({ name: hoursUnit(name), kind: "number", cell: (/** @type {Row} */ [, own]) => number(hours(own, name)) })),
  ],
});

/** The table, with all its pages. @param {Row[]} rows @param {string[]} names @param {string} chosen */
function sheet(rows, names, chosen) {
  const total = hours(rows[0][1], chosen) || 1;
  return [
    ["Role", `Part of all ${hoursUnit(chosen)} (%)`, ...names.map(hoursUnit)],
    ...rows.map(([role, own]) => [role, (100 * hours(own, chosen)) / total, ...names.map((name) => hours(own, name))]),
  ];
}

/** @param {Row[]} rows largest first @param {string} name @param {string[]} days */
function chart(rows, name, days) {
  /** @type {Row[]} */
  const series = rows.length <= colours ? rows : [...rows.slice(0, colours - 1), ["all others", rows.slice(colours - 1).flatMap(([, own]) => own)]];
  const stacks = days.map((day) => series.map(([, own]) => hours(own.filter((group) => group.key.day === day), name)));
  const top = roundUp(Math.max(...stacks.map((stack) => sum(stack, Number))));
  const palette = coloursOf(series.map(([role]) => role));
  const bars = stacks.map((stack, d) => h("div.day", {},
    stack.map((value, i) => h("i", { "--at": value / top, "--colour": palette[i], title: `${days[d]}, ${series[i][0]}: ${number(value)}` }))));
  return h("div.body", {},
    plot(h("div.days", {}, bars), [top, top / 2, 0].map(number), [days[0], "today"]), legend(series.map(([role]) => ({ name: role })), palette));
}
