// The parts of an agent's one reason, which is written as in "GPU 1,3: ECC errors; new fans". `allot drain` writes the same.

/** @typedef {{gpus: Map<number, string>, machine: string}} Causes */

/** @param {import("./wire.js").Drain} drain @param {boolean} hasWindow @returns {Causes} */
export function causesOf({ active, disabled_gpus: disabled, reason = "" }, hasWindow) {
  /** @type {Map<number, string>} */
  const gpus = new Map(), rest = [];
  for (const part of reason.split("; ")) {
    const [, indices, text] = /^GPU (\d+(?:,\d+)*): (.*)$/.exec(part) ?? [];
    if (indices) for (const gpu of disabled.filter((each) => indices.split(",").includes(String(each)))) gpus.set(gpu, text);
    else rest.push(part);
  }
  const unlabelled = rest.join("; ");
  if (!active || hasWindow) return { gpus, machine: unlabelled };
  // A reason that a program gave has no label, and here it can only be about the GPUs.
  return { gpus: gpus.size > 0 ? gpus : new Map(disabled.map((gpu) => [gpu, unlabelled])), machine: "" };
}

/** @param {Causes} causes */
export function reasonOf({ gpus, machine }) {
  const byText = Map.groupBy([...gpus.keys()].sort((a, b) => a - b), (gpu) => gpus.get(gpu)?.replaceAll("; ", ", "));
  return [...[...byText].map(([text, alike]) => text && `GPU ${alike.join(",")}: ${text}`), machine].filter(Boolean).join("; ");
}
