// One task: how it stands, what has happened to it, and its log.

import { agentPath, find, pathOf, subjectOf } from "../lib/ask.js";
import { h } from "../lib/dom.js";
import { bundle, number } from "../lib/format.js";
import { followLog } from "../lib/log.js";
import { param } from "../lib/route.js";
import { exactly } from "../lib/search.js";
import { outcomeAt } from "../parts/action.js";
import { agentState } from "../parts/agentlist.js";
import { fate } from "../parts/fate.js";
import { history } from "../parts/history.js";
import { readAwaited, readGang } from "../parts/kin.js";
import { card, facts, heading, link, nothing, pairs, tags } from "../parts/layout.js";
import { agentLink, frameworkLink, joined } from "../parts/links.js";
import { logCard } from "../parts/logcard.js";
import { machine } from "../parts/machine.js";
import { readRetention } from "../parts/retention.js";
import { readPlaced } from "../parts/stays.js";
import { maySteer, steering } from "../parts/steer.js";
import { constraintWords, stateTags, waits } from "../parts/tasklist.js";
import { length, moment } from "../parts/times.js";
import { explain, explanation } from "../parts/why.js";

/** @import {Agent, Task} from "../lib/wire.js" */

const named = () => ({ framework_id: param("framework"), id: param("id") });

/** @type {import("./all.js").View} */
export async function task({ caller }) {
  const subject = subjectOf(named());
  /** @type {Task | undefined} */
  const found = param("framework") && param("id") ? await find(pathOf(subject)) : undefined;
  if (!found) return missing(await readRetention());
  const agentID = found.ended_at ? undefined : found.agent_id;
  /** @type {Promise<Agent | undefined> | undefined} */
  const readingAgent = agentID ? find(agentPath(agentID)) : undefined;
  const placedOn = readPlaced(agentID ? [agentID] : []);
  const [why, agent, may, gang, awaited] = await Promise.all([
    waits(found) ? explain(subject) : undefined, readingAgent, maySteer(found, caller), readGang(found), readAwaited(found),
  ]);
  // Nothing would end a stream that began after the page was left.
  const log = mayHaveLog(found) && subject === subjectOf(named()) ? followLog(found) : undefined;
  return () => {
    const placed = placedOn(agentID ?? "");
    return [
      heading(found.id, joined([found.name, found.user, found.role]), ...(may ? steering(found) : [])),
      outcomeAt("task"),
      h("div.columns", {},
        h("div.stack", {},
          card(why ? "Why it waits" : "How it stands", tags(stateTags(found)), h("div.body", {}, why ? explanation(why) : fate(found))),
          found.has_command && logCard(found, log),
          card("History", undefined, history(found, why, placed.find((stay) => subjectOf(stay) === subject))),
          awaited(), gang()),
        h("div.stack", {},
          card("Details", undefined, details(found)),
          agent && card("Its machine", agentLink(agent.id, agent.hostname),
            h("div.body", {}, h("div", {}, agentState(agent)), machine(agent, placed, caller))))),
    ];
  };
}

/** A command that could not start has a message and no exit code. @param {Task} task */
const mayHaveLog = ({ command, placed_at, state, message, exit_code }) => command && placed_at && !(state === "TASK_FAILED" && message && exit_code === undefined);

/** @param {string} retention */
function missing(retention) {
  const id = param("id");
  return () => [heading(id || "Task", link("Search for it", "tasks", { q: id })), h("section.card", {}, nothing("There is no such task", retention))];
}

/** Quotes an argument as a shell would need it. @param {string} argument */
const quoted = (argument) => (/^[\w@%+=:,./-]+$/.test(argument) ? argument : `'${argument.replaceAll("'", "'\\''")}'`);

/** @param {Task} task */
function details(task) {
  const { framework_id: framework, user, command, copy_of, requeue, constraints, time_limit_seconds: limit } = task, labels = pairs(task.labels);
  return facts([
    ["Framework", frameworkLink(framework)],
    ["User", user && link(user, "tasks", { q: exactly("user", user) })],
    ["Role", link(task.role, "tasks", { role: task.role })],
    ["Asks for", bundle(task.resources)],
    ["Constraints", constraints.length > 0 && constraints.map((constraint) => h("div", {}, constraintWords(constraint)))],
    ["Time limit", limit ? length(limit) : "None"],
    ["Deadline", task.deadline_at && !task.ended_at && moment(task.deadline_at, true)],
    ["Priority", `${task.priority}${task.preemptible ? ", preemptible" : ""}`],
    ["Holds", task.hold_agent_id && agentLink(task.hold_agent_id)],
    ["Attempt", requeue !== undefined && `${number(task.attempt)} of at most ${number(requeue + 1)}`],
    ["Copy of", copy_of && link(copy_of, "tasks", { framework, copy_of, state: "any" })],
    ["Labels", labels.length > 0 && labels.map((q) => h("div", {}, link(q, "tasks", { q })))],
    ["Command", command && h("pre", {}, command.argv.map(quoted).join(" "))],
    ["Folder", command?.cwd],
  ]);
}
