// Small charts. Their numbers are always shown beside them as text, so screen readers skip the drawings.

import { h } from "../lib/dom.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Sample} from "../lib/cluster.js" */

export const colours = 8;

/** A name keeps its colour from chart to chart, unless another has it there. @type {Map<string, number>} */
const remembered = new Map();

/** A different colour for each of a chart's series. @param {string[]} names */
export function coloursOf(names) {
  const free = new Set(Array(colours).keys());
  return names.map((name) => {
    const usual = remembered.get(name) ?? remembered.size % colours, index = free.has(usual) ? usual : [...free][0];
    remembered.set(name, usual);
    free.delete(index);
    return `var(--series-${index})`;
  });
}

/** The least round number that is at least value, and whose half is round too. @param {number} value */
export function roundUp(value) {
  if (value <= 0) return 1;
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= value) ?? 10);
}

/**
 * A path through the samples, in a square of 100. A lone sample is a level line.
 * @param {Sample[]} samples @param {(sample: Sample) => number} height from 0 to 1
 */
export function trace(samples, height) {
  const start = samples[0].time, length = samples[samples.length - 1].time - start;
  /** @param {Sample} sample */
  const y = (sample) => (100 - 100 * Math.min(height(sample), 1)).toFixed(2);
  return `M0,${y(samples[0])}${samples.map((sample) => `L${length ? ((100 * (sample.time - start)) / length).toFixed(2) : 100},${y(sample)}`).join("")}`;
}

/** @param {Child} paths */
export const canvas = (paths) => h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" }, paths);

/** @param {Child} content @param {string[]} scale from the top down @param {string[]} axis from left to right */
export function plot(content, scale, axis) {
  /** @param {string[]} texts */
  const labels = (texts) => texts.map((text) => h("span", {}, text));
  return h("div.plot", { "aria-hidden": "true" }, h("div.scale", {}, labels(scale)), h("div.field", {}, content), h("div.axis", {}, labels(axis)));
}

/** @param {{name: string, value?: string}[]} series @param {string[]} palette */
export const legend = (series, palette) => h("ul.legend", {}, series.map(({ name, value }, i) =>
  h("li", {}, h("i.swatch", { "--colour": palette[i] }), h("span.name", {}, name), value && h("b", {}, value))));

/**
 * A bar of what is allocated and offered, with marks for what is due, a guarantee and a limit.
 * @param {{total: number, allocated: number, offered?: number, due?: number, guarantee?: number, limit?: number}} amounts
 */
export function meter({ total, allocated, offered, due, guarantee, limit }) {
  /** @param {string} tag @param {number} value */
  const at = (tag, value) => h(tag, { "--at": total > 0 ? Math.min(value / total, 1) : 0 });
  return h("div.meter", { "aria-hidden": "true" },
    limit !== undefined && at("i.limit", limit),
    offered ? at("i.offered", allocated + offered) : undefined,
    at("i.allocated", allocated),
    guarantee ? at("i.guarantee", guarantee) : undefined,
    due ? at("i.due", due) : undefined);
}
