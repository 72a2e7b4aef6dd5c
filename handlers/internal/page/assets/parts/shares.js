// Dominant shares over time.

import { parentOf } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { clock, number, percent } from "../lib/format.js";
import { canvas, colours, coloursOf, legend, plot, roundUp, trace } from "./charts.js";
import { nothing } from "./layout.js";

/** @import {Cluster} from "../lib/cluster.js" */

/** The largest shares among one role's children, since only siblings compete. @param {Cluster} cluster @param {string} parent */
export function shares({ roles, samples }, parent) {
  const siblings = roles.filter(({ role }) => parentOf(role) === parent);
  const largest = new Set(siblings.toSorted((a, b) => b.dominant_share - a.dominant_share).slice(0, colours));
  const shown = siblings.filter((role) => largest.has(role));
  if (shown.length === 0) return nothing("No shares yet", "A role appears with its first framework, quota or weight.");
  const top = roundUp(Math.max(...shown.flatMap(({ role }) => samples.map((sample) => sample.shares.get(role) ?? 0))));
  const palette = coloursOf(shown.map(({ role }) => role));
  const lines = shown.map(({ role }, i) => h("path.line", { "--colour": palette[i], d: trace(samples, (sample) => (sample.shares.get(role) ?? 0) / top) }));
  return h("div.body", {},
    plot(canvas(lines), [top, top / 2, 0].map((share) => `${number(share * 100)}%`), [clock(samples[0].time), "now"]),
    legend(shown.map((role) => ({ name: role.role, value: percent(role.dominant_share) })), palette),
    h("small", {}, "The largest part of any resource that a role holds, divided by its weight. With quotas or little demand, unequal shares can be fair."));
}
