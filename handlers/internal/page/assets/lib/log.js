// Follows the log of one task at a time, and keeps only its end.

import { urlOf } from "./api.js";
import { pathOf, subjectOf } from "./ask.js";
import { redraw } from "./route.js";

/** @import {Task} from "./wire.js" */
/**
 * The last line is the one being written, and `dropped` counts those before the first.
 * @typedef {{of: string, lines: string[], dropped: number, state: "opening" | "live" | "ended" | "refused" | "cut", problem?: string, stop: AbortController}} Log
 */

export const mostLines = 1000;
const longestLine = 2000, drawEvery = 100;
// eslint-disable-next-line no-control-regex -- a terminal's colours and cursor moves start with ESC
const escapes = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** @type {Log | undefined} */
let log;
let drawing = 0;

addEventListener("hashchange", () => {
  log?.stop.abort();
  log = undefined;
});
// A browser allows a server six connections, which a few tabs in the background would use up.
document.addEventListener("visibilitychange", () => document.hidden && log?.stop.abort());

/** Starts to follow a log, or starts again if it was cut off. @param {Task} task */
export function followLog(task) {
  const of = `${subjectOf(task)} ${task.placed_at}`;
  if (log?.of !== of) {
    log?.stop.abort();
    log = { of, lines: [""], dropped: 0, state: "cut", stop: new AbortController() };
  }
  if (!document.hidden && (log.state === "cut" || (log.state === "refused" && !task.ended_at))) void read(log, task);
  return log;
}

/** Where a file of the whole log can be had. @param {Task} task @param {import("./api.js").Query} [query] */
export const logURL = (task, query) => urlOf(`${pathOf(subjectOf(task))}/log`, query);

/** @param {Log} mine @param {Task} task */
async function read(mine, task) {
  Object.assign(mine, { state: "opening", stop: new AbortController() });
  try {
    const reply = await fetch(logURL(task, { follow: "true", tail: String(mostLines) }), { cache: "no-store", signal: mine.stop.signal });
    if (!reply.ok || !reply.body) {
      const { detail } = await reply.json();
      Object.assign(mine, { state: reply.status < 429 ? "refused" : "cut", problem: detail });
      return;
    }
    Object.assign(mine, { state: "live", lines: [""], dropped: 0, problem: undefined });
    drawSoon();
    const reader = reply.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let part = await reader.read(); !part.done; part = await reader.read()) append(mine, part.value);
    mine.state = "ended";
  } catch {
    mine.state = "cut";
  } finally {
    drawSoon();
  }
}

/** @param {Log} mine @param {string} text */
function append(mine, text) {
  const lines = [...mine.lines.slice(0, -1), ...(mine.lines.at(-1) + text).split("\n").map(asShown)];
  mine.lines = lines.slice(-mostLines - 1);
  mine.dropped += lines.length - mine.lines.length;
  drawSoon();
}

/** A progress bar writes over itself after a carriage return. One at the end stays, since its line may go on. @param {string} line */
function asShown(line) {
  const last = line.slice(line.trimEnd().lastIndexOf("\r") + 1).replace(escapes, "");
  // A slice would keep all of the text that it was cut from in memory.
  return structuredClone(last.length > longestLine ? `…${last.slice(-longestLine)}` : last);
}

function drawSoon() {
  drawing ||= setTimeout(() => {
    drawing = 0;
    redraw();
  }, drawEvery);
}
