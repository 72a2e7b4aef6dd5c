// The lanes of one agent in the schedule: its GPUs, its CPUs, its holds and its window.

import { sum } from "../lib/cluster.js";
import { h } from "../lib/dom.js";
import { amountIn, bundle, count, number } from "../lib/format.js";
import { href } from "../lib/route.js";
import { placeIn, tracksOf } from "../lib/timeline.js";
import { link } from "./layout.js";
import { taskQuery } from "./links.js";
import { holderWords } from "./machines.js";
import { waits } from "./tasklist.js";
import { basisWords, moment } from "./times.js";

/** @import {Child} from "../lib/dom.js" */
/** @import {Bar, Frame} from "../lib/timeline.js" */
/** @import {Agent, AgentSchedule, Stay} from "../lib/wire.js" */

const mostTracks = 8;

/** @param {Agent} agent @param {AgentSchedule} schedule @param {Frame} frame @param {Map<string, string>} colours by role */
export function lanes(agent, { tasks: stays, total }, frame, colours) {
  // The server lists the placed tasks first, so what it has cut after a waiting one waits too.
  const cut = total - stays.length, cutWaiting = stays.some((stay) => waits(stay) && !stay.held) ? cut : 0;
  let hidden = cut - cutWaiting;
  /** @param {string} name @param {Stay[]} its @param {string} resource @param {boolean} [disabled] */
  function busyLane(name, its, resource, disabled) {
    const tracks = tracksOf(its, frame);
    hidden += sum(tracks.slice(mostTracks).flat(), (each) => each.stays.length);
    return lane(name, tracks.slice(0, mostTracks).map((track) => track.map((each) => bar(each, resource, agent, frame, colours))), disabled);
  }
  const gpus = agent.gpus_available ?? [], withoutGPUs = stays.filter((stay) => stay.start_at && stay.gpu_indices.length === 0);
  const drawn = [
    windowLane(agent, frame),
    holdLane(stays.filter((stay) => stay.held), frame),
    gpus.map((_, i) => busyLane(`GPU ${i}`, stays.filter((stay) => stay.gpu_indices.includes(i)), "gpus", agent.disabled_gpus.includes(i))),
    (gpus.length === 0 || withoutGPUs.length > 0) && busyLane("CPUs", withoutGPUs, "cpus"),
  ];
  const later = cutWaiting + stays.filter((stay) => !stay.held && !(Date.parse(stay.start_at ?? "") < frame.to)).length;
  return h("div.lanes", {}, drawn, (hidden > 0 || later > 0) && h("small", {},
    hidden > 0 && [link(`${count(hidden, "more task")}`, "tasks", { agent: agent.id }), " did not fit here. "],
    later > 0 && `${number(later)} more expected later, or at no known time.`));
}

/** @param {string} name @param {Child[]} tracks @param {boolean} [disabled] */
const lane = (name, tracks, disabled) => h("div.lane", { "data-key": name }, h("small", {}, name),
  h(disabled ? "div.tracks.disabled" : "div.tracks", { title: disabled && "Disabled" }, tracks.map((bars) => h("div.track", {}, bars))));

/** @param {Frame} frame @param {number} start @param {number} end */
const spanning = (frame, start, end) => ({ "--from": placeIn(frame, start).toFixed(4), "--to": placeIn(frame, end).toFixed(4) });

/** @param {Bar} bar @param {string} resource @param {Agent} agent @param {Frame} frame @param {Map<string, string>} colours */
function bar({ stays, start, end }, resource, agent, frame, colours) {
  const [stay] = stays, { id, name, user, role, start_basis, end_basis } = stay, more = stays.length > 1 ? ` and ${number(stays.length - 1)} more` : "";
  const size = sum(stays, (each) => amountIn(each.resources, resource)), partly = size > 0 && (resource === "cpus" || amountIn(stay.resources, resource) < 1);
  const from = waits(stay) ? `expected at ${moment(start)} (${basisWords(start_basis)})` : `since ${moment(start)}`;
  const until = end_basis ? `until ${moment(end)} (${stay.evicted ? "evicted" : basisWords(end_basis)})` : "with no known end";
  const title = `${holderWords(stay)}${more}, ${bundle(stay.resources)}${more && " each"}, ${from}, ${until}`;
  return h("a.bar", {
    href: more && !waits(stay) ? href("tasks", { agent: agent.id, framework: stay.framework_id }) : href("task", taskQuery(stay)), title, "aria-label": title,
    "data-start": waits(stay) ? start_basis : "placed", "data-end": end > frame.to ? "beyond" : end_basis, "--colour": colours.get(role), ...spanning(frame, start, end),
  }, h("span", {}, h("b", {}, id + more), ` ${[name, user, partly && bundle({ [resource]: size })].filter(Boolean).join(" · ")}`),
  h("time", {}, end_basis ? `${end_basis === "guesses" ? "~" : ""}${moment(end)}` : "no known end"));
}

/** @param {Stay[]} holders @param {Frame} frame */
function holdLane(holders, frame) {
  // A gang holds as one.
  const holds = [...Map.groupBy(holders, (stay) => [stay.framework_id, stay.start_at].join()).values()];
  return holds.length > 0 && lane("Hold", holds.map(([stay, ...others]) => {
    const title = `Held for ${stay.id}${others.length > 0 ? ` and ${number(others.length)} more` : ""}`;
    const end = stay.start_at ? Date.parse(stay.start_at) : Infinity;
    return h("a.band.warn", { href: href("task", taskQuery(stay)), title, ...spanning(frame, frame.now, end) }, title);
  }));
}

/** @param {Agent} agent @param {Frame} frame */
function windowLane({ maintenance }, frame) {
  if (!maintenance) return undefined;
  const start = Date.parse(maintenance.start), end = start + (maintenance.duration_seconds ?? Infinity) * 1000;
  const title = `Maintenance from ${moment(start)}${end < Infinity ? ` to ${moment(end)}` : ", with no end"}`, at = spanning(frame, start, end);
  return start < frame.to && end > frame.from && [h("i.away", at), lane("Window", [h("span.band", { title, ...at }, title)])];
}
