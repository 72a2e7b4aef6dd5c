import { h } from "../lib/dom.js";
import { fullness } from "../parts/fullness.js";

/** @type {import("../main.js").View} */
export async function overview(cluster) {
  return () => [h("h1", {}, "Overview"), fullness(cluster)];
}
