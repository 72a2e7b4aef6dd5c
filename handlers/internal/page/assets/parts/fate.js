// What has become of a task that does not wait.

import { h } from "../lib/dom.js";
import { since, words } from "../lib/format.js";
import { agentLink } from "./links.js";
import { fromNow } from "./times.js";
import { sentence } from "./trouble.js";

/** @type {Record<string, string | undefined>} */
const reasons = {
  preempted: "It was evicted to make room for another task.",
  deleted: "It was cancelled.",
  lease_expired: "Its client did not renew its lease.",
  time_limit: "It reached its time limit.",
  gang_member_ended: "Another task of its gang ended.",
  agent_removed: "Its agent was removed.",
  framework_removed: "Its framework was removed.",
  agent_lost: "Its agent stopped answering.",
  dependency_failed: "A task that it came after did not finish.",
  memory_limit: "It used more memory than it asked for.",
  principal_removed: "The principal that submitted it was removed.",
};

/** @param {import("../lib/wire.js").Task} task */
export function fate({ state, reason, exit_code, message, placed_at, ended_at, deadline_at, kill_at, agent_id = "", hostname }) {
  const where = agent_id && [" on ", agentLink(agent_id, hostname)];
  const headline = ended_at ? [`${words(state)} ${since(ended_at)} ago`, where, exit_code !== undefined && `, with exit code ${exit_code}`]
    : placed_at && (state === "TASK_RUNNING" ? ["Running", where, ` for ${since(placed_at)}`] : [`Placed ${since(placed_at)} ago`, where]);
  const outlook = kill_at ? `It is killed ${fromNow(kill_at)}, unless it stops first.` : deadline_at && `It reaches its time limit ${fromNow(deadline_at)}.`;
  const notes = [reason && reasons[reason], state === "TASK_UNREACHABLE" && "Its agent has missed its heartbeats.", message && sentence(message), !ended_at && outlook];
  return h("div.explanation", {}, h("strong", {}, headline, "."), notes.map((note) => note && h("p.quiet", {}, note)));
}
