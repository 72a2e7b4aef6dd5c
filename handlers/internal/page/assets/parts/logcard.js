// The end of a command's log.

import { h } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { logURL, mostLines } from "../lib/log.js";
import { card, foot, nothing, tag } from "./layout.js";
import { sentence } from "./trouble.js";

/** @param {import("../lib/wire.js").Task} task @param {import("../lib/log.js").Log | undefined} log */
export function logCard(task, log) {
  if (!task.command) return card("Log", undefined, nothing("Not yours to read", "Only the task's owner and admins see its command and log."));
  if (!log) return card("Log", undefined, nothing("No log", task.ended_at ? "The command never started." : "It appears here when the command starts."));
  const { lines, dropped, state, problem } = log;
  const aside = (state === "live" && tag("Following", "good")) || (state === "cut" && tag("Reconnecting", "warn"));
  if (!lines.some(Boolean)) return card("Log", aside, problem ? nothing("The log cannot be read", sentence(problem)) : nothing(state === "ended" ? "No output" : "No output yet", ""));
  return card("Log", aside,
    h("div.log", { tabindex: 0, role: "region", "aria-label": "Log" },
      h("pre", {}, lines.map((line, i) => h("span", { "data-key": dropped + i }, i < lines.length - 1 ? `${line}\n` : line)))),
    foot(problem ?? (lines.length >= mostLines && `The last ${number(mostLines)} lines.`), h("a", { href: logURL(task), download: `${task.id}.log` }, "Download")));
}
