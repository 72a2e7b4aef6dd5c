// Lays stays out in time: which stretch to show, and which bars go beside and below which.

/** @import {Stay} from "./wire.js" */
/** @typedef {{from: number, to: number, now: number, step: number}} Frame */
/** @typedef {{stays: Stay[], start: number, end: number}} Bar */

const minute = 60_000, hour = 60 * minute;

/** How far ahead a frame can look, and the step between its marks. */
export const reaches = [
  { name: "15m", text: "Next 15 minutes", ahead: 15 * minute, step: 5 * minute },
  { name: "1h", text: "Next hour", ahead: hour, step: 15 * minute },
  { name: "2h", text: "Next 2 hours", ahead: 2 * hour, step: 30 * minute },
  { name: "4h", text: "Next 4 hours", ahead: 4 * hour, step: hour },
  { name: "8h", text: "Next 8 hours", ahead: 8 * hour, step: 2 * hour },
  { name: "1d", text: "Next day", ahead: 24 * hour, step: 6 * hour },
  { name: "2d", text: "Next 2 days", ahead: 48 * hour, step: 12 * hour },
  { name: "7d", text: "Next week", ahead: 168 * hour, step: 48 * hour },
];

/**
 * The least reach that shows most of the placed tasks' ends and a little of what follows. One long task does not squeeze all the others.
 * @param {Stay[]} placed @param {number} now
 */
export function reachFor(placed, now) {
  const lengths = placed.flatMap(({ end_at }) => (end_at ? Date.parse(end_at) - now : [])).sort((a, b) => a - b);
  const most = lengths[Math.ceil(lengths.length * 0.9) - 1] ?? hour;
  return reaches.find(({ ahead }) => most * 1.2 <= ahead) ?? reaches[reaches.length - 1];
}

/** @param {{ahead: number, step: number}} reach @param {number} now @returns {Frame} */
export const frameOf = ({ ahead, step }, now) => ({ from: now - ahead / 7, to: now + ahead * 1.04, now, step });

/** From 0 at the frame's left edge to 1 at its right. @param {Frame} frame @param {number} time */
export const placeIn = ({ from, to }, time) => Math.min(Math.max((time - from) / (to - from), 0), 1);

/** The round times of the local clock. @param {Frame} frame */
export function marksOf({ now, to, step }) {
  const zone = new Date(now).getTimezoneOffset() * minute, first = Math.ceil((now - zone) / step) * step + zone;
  return Array.from({ length: Math.ceil((to - first) / step) }, (_, i) => first + i * step);
}

/** Stays of one framework and role that would look the same share a bar. @param {Stay[]} stays @param {Frame} frame @returns {Bar[]} */
function barsOf(stays, frame) {
  const grain = (frame.to - frame.from) / 100;
  const timed = stays.map((stay) => ({ stay, start: Date.parse(stay.start_at ?? ""), end: stay.end_at ? Math.max(Date.parse(stay.end_at), frame.now) : Infinity }));
  const alike = Map.groupBy(timed.filter(({ start }) => start < frame.to), ({ stay, start, end }) => [
    stay.framework_id, stay.role, stay.state, stay.start_basis, stay.end_basis, Math.floor(Math.max(start, frame.from) / grain), Math.floor(Math.min(end, frame.to) / grain),
  ].join());
  return [...alike.values()].map((group) => ({ stays: group.map(({ stay }) => stay), start: group[0].start, end: group[0].end })).sort((a, b) => a.start - b.start);
}

/** Puts each bar on the first track where it covers no other. @param {Stay[]} stays @param {Frame} frame */
export function tracksOf(stays, frame) {
  // A task's end includes its grace, which the next need not wait out.
  const slack = (frame.to - frame.from) / 200;
  /** @type {Bar[][]} */
  const tracks = [];
  for (const bar of barsOf(stays, frame)) {
    const free = tracks.find((track) => track[track.length - 1].end - slack <= bar.start && track[track.length - 1].start < bar.start);
    if (free) free.push(bar);
    else tracks.push([bar]);
  }
  return tracks;
}
