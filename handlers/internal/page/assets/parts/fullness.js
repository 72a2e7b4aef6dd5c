// How full the cluster is, resource by resource.

import { h } from "../lib/dom.js";
import { amount, partOf, percent, span, title } from "../lib/format.js";
import { canvas, trace } from "./charts.js";

/** @import {Cluster, Resource, Sample} from "../lib/cluster.js" */

/** @param {Cluster} cluster */
export const fullness = ({ resources, samples }) => h("div.gauges", {}, resources.map((resource) => gauge(resource, samples)));

/** @param {Resource} resource @param {Sample[]} samples */
function gauge({ name, total, allocated, offered }, samples) {
  const line = trace(samples, (sample) => sample.fullness.get(name) ?? 0);
  return h("section.card.gauge", { "data-key": name },
    h("div", {},
      h("h2", {}, title(name)),
      h("p.figure", {}, percent(allocated / total)),
      h("p", {}, partOf(name, allocated, total), offered > 0 && h("span.quiet", {}, ` + ${amount(name, offered)} offered`))),
    h("div.trend", {},
      canvas([h("path.area", { d: `${line}V100H0Z` }), h("path.line", { d: line })]),
      h("small", {}, samples.length > 1 ? `last ${span(Date.now() - samples[0].time)}` : "now")));
}
