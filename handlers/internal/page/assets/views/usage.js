// Who used how much, by role and day.

import { get, now, urlOf } from "../lib/api.js";
import { sum } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { amountIn, inOrder, isBytes, number, percent, title } from "../lib/format.js";
import { param } from "../lib/route.js";
import { colours, coloursOf, legend, meter, plot, roundUp } from "../parts/charts.js";
import { card, choice, heading, nothing, paged } from "../parts/layout.js";

/** @import {UsageGroup} from "../lib/wire-roles.js" */
/** @typedef {[role: string, groups: UsageGroup[]]} Row */

const dayLength = 86_400_000, keepFor = 15_000;
const periods = [["", "Last 7 days"], ["30", "Last 30 days"], ["90", "Last 90 days"]];

/** Past days are read from the server's disk, so not at every poll. */
let kept = { from: "", readAt: 0, groups: /** @type {UsageGroup[]} */ ([]) };

/** @type {import("./all.js").View} */
export async function usage() {
  const length = Number(periods.find(([value]) => value === param("days"))?.[0]) || 7;
  const days = Array.from({ length }, (_, i) => new Date(now() - (length - 1 - i) * dayLength).toISOString().slice(0, 10));
  const query = { from: days[0], to: days[length - 1], group_by: "day,role" };
  if (kept.from !== query.from || Date.now() - kept.readAt > keepFor) {
    /** @type {{groups: UsageGroup[]}} */
    const { groups } = await get("v1/usage/history", query);
    kept = { from: query.from, readAt: Date.now(), groups };
  }
  const { groups } = kept, names = inOrder(groups.flatMap((group) => Object.keys(group.resource_seconds)));
  return () => [
    heading("Usage", "What tasks held, by role and UTC day. A role's children are counted apart.", choice("days", "Period", periods),
      h("a.button", { href: urlOf("v1/usage/history", { ...query, format: "csv" }), download: `usage-${query.from}-${query.to}.csv` }, "Download CSV")),
    names.length > 0 ? report(groups, names, days) : h("section.card", {}, nothing("No usage yet", "No task held resources in this period.")),
  ];
}

/** @param {UsageGroup[]} groups @param {string} name */
const hours = (groups, name) => sum(groups, (group) => amountIn(group.resource_seconds, name)) / 3600 / (isBytes(name) ? 1024 : 1);

/** @param {string} name */
const unit = (name) => (isBytes(name) ? `${title(name)} GiB-hours` : `${title(name).replace(/PUs$/, "PU")}-hours`);

/** @param {UsageGroup[]} groups @param {string[]} names @param {string[]} days */
function report(groups, names, days) {
  const chosen = names.includes(param("resource")) ? param("resource") : names[0], total = hours(groups, chosen);
  const rows = [...Map.groupBy(groups, (group) => group.key.role)].sort((a, b) => hours(b[1], chosen) - hours(a[1], chosen));
  /** @type {import("../parts/layout.js").Column<Row>[]} */
  const columns = [
    { name: "Role", kind: "name", cell: ([role]) => role },
    { name: `Part of all ${unit(chosen)}`, kind: "metered wide",
      cell: ([, own]) => [h("div.use", {}, percent(hours(own, chosen) / (total || 1))), meter({ total, allocated: hours(own, chosen) })] },
    ...names.map((name) => ({ name: unit(name), kind: "number", cell: (/** @type {Row} */ [, own]) => number(hours(own, name)) })),
  ];
  return [
    card(`${unit(chosen)} by day`, choice("resource", "Resource", names.map((name) => [name, title(name)])), chart(rows, chosen, days)),
    h("section.card", {}, paged(rows, { columns, key: ([role]) => role })),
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
