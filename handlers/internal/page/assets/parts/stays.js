// Reads who is on some agents, and who is expected there.

import { get } from "../lib/api.js";
import { latest } from "../lib/background.js";
import { waits } from "./tasklist.js";

/** @import {AgentSchedule} from "../lib/wire.js" */

/** @param {string[]} ids */
export async function readStays(ids) {
  /** @type {{agents: AgentSchedule[], known_until?: string}} */
  const { agents, known_until } = ids.length > 0 ? await get("v1/schedule", { agent: ids }) : { agents: [] };
  return { schedules: new Map(agents.map((agent) => [agent.id, agent])), knownUntil: known_until };
}

/** Returns what says who is placed on one of these agents. That takes a second with a long queue, so no view waits for it. @param {string[]} ids */
export function readPlaced(ids) {
  const stays = latest(`stays ${ids.join(" ")}`, () => readStays(ids));
  return (/** @type {string} */ id) => stays.value?.schedules.get(id)?.tasks.filter((stay) => !waits(stay)) ?? [];
}
