// Times to come, and how sure they are.

import { now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { number, span } from "../lib/format.js";

/** @import {Basis, Estimate} from "../lib/wire.js" */

const [days, minutes, seconds] = /** @type {Intl.DateTimeFormatOptions[]} */ ([
  { month: "short", day: "numeric" }, { timeStyle: "short", hourCycle: "h23" }, { timeStyle: "medium", hourCycle: "h23" },
]).map((options) => new Intl.DateTimeFormat(undefined, options));

/** As in "14:05", with the day if that is not today. @param {string | number} time */
export function moment(time, withSeconds = false) {
  const date = new Date(time), today = date.toDateString() === new Date(now()).toDateString();
  return `${today ? "" : `${days.format(date)}, `}${(withSeconds ? seconds : minutes).format(date)}`;
}

/** The day at midnight, and otherwise the time. @param {number} time */
export function mark(time) {
  const date = new Date(time);
  return (date.getHours() + date.getMinutes() === 0 ? days : minutes).format(date);
}

/** A length that somebody chose, which is not rounded. @param {number} total in seconds */
export function length(total) {
  const parts = { d: Math.floor(total / 86400), h: Math.floor(total / 3600) % 24, min: Math.floor(total / 60) % 60, s: total % 60 };
  return Object.entries(parts).filter(([, size]) => size > 0).map(([unit, size]) => `${number(size)} ${unit}`).join(" ");
}

/** As in "in 5 min", or "in about 5 min" for a guess. @param {string} time @param {Basis} [basis] */
export function fromNow(time, basis) {
  const left = Date.parse(time) - now();
  return left < 1000 ? "any moment" : `in ${basis === "guesses" ? "about " : ""}${span(left)}`;
}

/** @param {Basis | undefined} basis */
export const basisWords = (basis) => (basis === "limits" ? "by time limits" : "a guess");

/** @param {Estimate} estimate */
export const expectedStart = ({ estimated_start_at: start, basis }) =>
  (start ? h("time", { title: `${moment(start)}, ${basisWords(basis)}` }, fromNow(start, basis)) : h("span.quiet", {}, "no estimate"));

/** @param {Estimate} estimate */
export function estimateSentence({ position, estimated_start_at: start, basis }) {
  const when = start ? `expected to start ${fromNow(start, basis)} (${moment(start)}, ${basisWords(basis)})` : "with no estimate of its start";
  return position !== undefined && `Number ${number(position)} in the queue, ${when}.`;
}
