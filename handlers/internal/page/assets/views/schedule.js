// Who is on each machine and until when, and who comes next.

import { now } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bundle } from "../lib/format.js";
import { param } from "../lib/route.js";
import { frameOf, marksOf, placeIn, reaches, reachFor } from "../lib/timeline.js";
import { agentControls, chosenAgents, obstacles, readAgents } from "../parts/agentlist.js";
import { colours, coloursOf, legend } from "../parts/charts.js";
import { choice, someOf } from "../parts/filters.js";
import { lanes } from "../parts/lanes.js";
import { foot, heading, tags } from "../parts/layout.js";
import { agentLink, joined } from "../parts/links.js";
import { readStays } from "../parts/stays.js";
import { caveat, noRows, pageOf, pager } from "../parts/tables.js";
import { waits } from "../parts/tasklist.js";
import { mark, moment } from "../parts/times.js";
import { welcome } from "../parts/welcome.js";

/** @import {Frame} from "../lib/timeline.js" */
/** @import {Agent, Stay} from "../lib/wire.js" */

const paging = { name: "page", size: 20 };
const unplanned = "Waiting tasks that have no estimate are not drawn, so an empty stretch may not stay free.";

/** @type {[text: string, start: string, end: string][]} */
const kinds = [
  ["Runs until its limit", "placed", "limits"], ["Its end is a guess", "placed", "guesses"],
  ["Expected, by limits", "limits", "limits"], ["Expected, by a guess", "guesses", "guesses"],
];

/** @type {import("./all.js").View} */
export async function schedule(cluster) {
  if (cluster.agents === 0) return () => welcome(false);
  const all = await readAgents(), chosen = chosenAgents(all.items), shown = pageOf(chosen, paging);
  const { schedules, knownUntil } = await readStays(shown.map(({ id }) => id)), stays = [...schedules.values()].flatMap(({ tasks }) => tasks);
  const roles = mainRoles(stays), palette = coloursOf(roles), byRole = new Map(roles.map((role, i) => [role, palette[i]]));
  const fitting = reachFor(stays.filter((stay) => !waits(stay)), now());
  return () => {
    const frame = frameOf(reaches.find(({ name }) => name === param("reach")) ?? fitting, now());
    const rows = shown.map((agent) => h("div.agent", { "data-key": agent.id },
      about(agent), lanes(agent, schedules.get(agent.id) ?? { id: agent.id, total: 0, tasks: [] }, frame, byRole)));
    return [
      heading("Schedule", `${someOf(chosen.length, all.items.length, "machine")}, if no other task arrives.`, agentControls(),
        choice("reach", "Time to show", [["", "Fit the tasks"], ...reaches.map(({ name, text }) => [name, text])])),
      h("section.card.schedule", { "--now": placeIn(frame, frame.now).toFixed(4) },
        shown.length === 0 ? noRows() : [h("div.top", {}, legend(roles.map((name) => ({ name })), palette), key()), axis(frame), rows],
        foot(joined([shown.length > 0 && cluster.waiting > 0 && unplanned, knownUntil && cutShort(knownUntil), caveat(all)], " "), pager(chosen.length, paging))),
    ];
  };
}

/** @param {string} time */
const cutShort = (time) => `The queue is so long that the server looked ahead only to ${moment(time)}.`;

/** Those with the most tasks, as many as have a colour beside the grey of the others. @param {Stay[]} stays */
const mainRoles = (stays) => [...Map.groupBy(stays, ({ role }) => role)].sort(([, a], [, b]) => b.length - a.length).slice(0, colours - 1).map(([role]) => role).sort();

/** @param {Agent} agent */
const about = (agent) => h("div.name", {}, h("b", {}, agentLink(agent.id, agent.hostname)),
  h("small", {}, bundle(Object.fromEntries(Object.entries(agent.resources).filter(([name]) => name === "gpus" || name === "cpus")))),
  tags(obstacles(agent)), agent.reason && h("small", {}, agent.reason));

const key = () => h("ul.legend.quiet", {}, kinds.map(([text, start, end]) => h("li", {}, h("i.bar", { "data-start": start, "data-end": end }), text)));

/** @param {Frame} frame */
function axis(frame) {
  // A mark beside "now" or at the edge would print over it.
  const marks = marksOf(frame).filter((time) => placeIn(frame, time) > placeIn(frame, frame.now) + 0.1 && placeIn(frame, time) < 0.95);
  return h("div.hours", { "aria-hidden": "true" }, h("div", {}, h("b", { "--at": placeIn(frame, frame.now) }, "now"),
    marks.map((time) => h("span", { "--at": placeIn(frame, time).toFixed(4) }, mark(time)))));
}
