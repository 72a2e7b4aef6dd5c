// One agent from close by: who has each GPU, what is wrong with it, and for an admin its drain.

import { h } from "../lib/dom.js";
import { drainForm } from "./drain.js";
import { tag } from "./layout.js";
import { joined, taskLink } from "./links.js";
import { device, gpusOf, gpuWords } from "./machines.js";

/** @import {Agent, Stay} from "../lib/wire.js" */

/** @param {Agent} agent @param {Stay[]} placed @param {import("../lib/wire-roles.js").Caller} caller */
export const machine = (agent, placed, caller) => [
  agent.gpus_available && h("ul.gpus", {}, gpusOf(agent, placed).map((gpu) => h("li", {}, device(gpu), h("b", {}, `GPU ${gpu.index}`),
    h("div", {}, gpu.holders.map((stay) => h("div", {}, taskLink(stay), h("small", {}, joined([stay.user, stay.role])))),
      (gpu.holders.length === 0 || gpu.taken < 1 || gpu.disabled) && h("span.quiet", {}, gpuWords(gpu)))))),
  agent.faults && h("ul.reasons", {}, agent.faults.map(({ gpu, reason }) => h("li", {}, tag(gpu === undefined ? "Fault" : `Fault of GPU ${gpu}`, "bad"), ` ${reason}`))),
  caller.access === "admin" && drainForm(agent),
];
