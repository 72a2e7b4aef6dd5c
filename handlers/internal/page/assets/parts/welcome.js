// The commands that fill an empty cluster.

import { urlOf } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { card, heading, tag } from "./layout.js";

const steps = [
  ["Register a machine", "v1/agents", `{"id": "node-1", "resources": {"cpus": 16, "mem": "64GB", "gpus": 4}}`],
  ["Register a team's framework", "v1/frameworks", `{"id": "train", "name": "Training", "roles": ["ml"], "mode": "tasks"}`],
  ["Submit tasks", "v1/frameworks/train/tasks", `{"id": "job", "count": 6, "resources": {"cpus": 2, "mem": "8GB", "gpus": 1}}`],
];

/** @param {boolean} hasAgents */
export const welcome = (hasAgents) => h("div.welcome", {},
  heading(hasAgents ? "The cluster is ready for its first tasks" : "This cluster has no agents yet", "Run these commands in a terminal, and the page fills in by itself."),
  steps.map(([name, path, body], i) => {
    const command = `curl '${urlOf(path)}' \\\n  -d '${body}'`;
    // Browsers give no clipboard to plain HTTP beyond loopback.
    const copy = isSecureContext && h("button.small", { onclick: () => void navigator.clipboard.writeText(command) }, "Copy");
    return card(`${i + 1}. ${name}`, i === 0 && hasAgents ? tag("Done", "good") : copy, h("div.body", {}, h("pre", {}, command)));
  }),
  h("p.quiet", {}, "If the server has credentials, add -u PRINCIPAL:SECRET to each."));
