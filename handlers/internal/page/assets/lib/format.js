// Turns amounts and times into words.

import { now } from "./api.js";

/** @import {Resources} from "./wire.js" */

const titles = new Map([["gpus", "GPUs"], ["cpus", "CPUs"], ["mem", "Memory"], ["disk", "Disk"]]);
const standard = [...titles.keys()];
const byteUnits = ["MiB", "GiB", "TiB", "PiB", "EiB"];
const formats = [0, 1, 2, 3].map((digits) => new Intl.NumberFormat("en", { maximumFractionDigits: digits }));

/** Shows fewer decimals the larger a value is. @param {number} value */
export function number(value) {
  const size = Math.abs(value);
  return formats[[100, 10, 1].filter((step) => size < step).length].format(value);
}

/** @param {number} n @param {string} noun */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} ratio */
export const percent = (ratio) => (ratio > 0 && ratio < 0.005 ? "<1%" : `${number(Math.round(ratio * 100))}%`);

/** @param {string} name */
export const title = (name) => titles.get(name) ?? name;

/** @param {string} name */
export const isBytes = (name) => name === "mem" || name === "disk";

/** The names, once each, with the standard ones first. @param {string[]} names */
export const inOrder = (names) => [...new Set([...standard.filter((name) => names.includes(name)), ...names.toSorted()])];

/** The amount of a scalar, if there is one. @param {Resources} resources @param {string} name */
export function scalar(resources, name) {
  const value = resources[name];
  return typeof value === "number" ? value : undefined;
}

/** @param {Resources} resources @param {string} name */
export const amountIn = (resources, name) => scalar(resources, name) ?? 0;

/** @param {string} name @param {number} value @returns {[size: number, suffix: string]} */
function unitFor(name, value) {
  if (!isBytes(name) || value === 0) return [1, ""];
  const step = Math.min(Math.floor(Math.log2(Math.max(Math.abs(value), 1)) / 10), byteUnits.length - 1);
  return [1024 ** step, ` ${byteUnits[step]}`];
}

/** @param {string} name @param {number} value */
export function amount(name, value) {
  const [size, suffix] = unitFor(name, value);
  return number(value / size) + suffix;
}

/** As in "12 of 64 GiB". @param {string} name @param {number} part @param {number} whole */
export function partOf(name, part, whole) {
  const [size] = unitFor(name, whole);
  return `${part < size ? amount(name, part) : number(part / size)} of ${amount(name, whole)}`;
}

/** As in "1 GPU · 4 CPUs · 16 GiB". @param {Resources} resources */
export function bundle(resources) {
  return inOrder(Object.keys(resources)).map((name) => {
    const value = resources[name];
    if (typeof value !== "number") return `${name} ${value}`;
    if (name === "cpus" || name === "gpus") return count(value, title(name).slice(0, -1));
    return name === "mem" ? amount(name, value) : `${amount(name, value)} ${name}`;
  }).join(" · ");
}

/** @param {number} milliseconds */
export function span(milliseconds) {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000)), minutes = Math.floor(seconds / 60), hours = Math.floor(minutes / 60);
  if (hours >= 48) return `${Math.floor(hours / 24)} days${hours % 24 > 0 ? ` ${hours % 24} h` : ""}`;
  if (hours > 0) return minutes % 60 > 0 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
  return minutes > 0 ? `${minutes} min` : `${seconds} s`;
}

/** @param {string} time */
export const since = (time) => span(now() - Date.parse(time));

/** @param {number | string} time */
export const clock = (time) => new Date(time).toLocaleTimeString(undefined, { hourCycle: "h23" });

/** Turns `TASK_RUNNING` or `quota_limit` into words. @param {string} code */
export const words = (code) => code.replace(/^TASK_/, "").toLowerCase().replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
