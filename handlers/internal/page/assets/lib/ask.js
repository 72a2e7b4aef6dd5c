// Reads what the address names, which may be mistyped or gone.

import { Failure, get } from "./api.js";

/**
 * Returns a refusal instead of throwing it, since that is an answer and no trouble with the server.
 * @template T @param {string} path @param {import("./api.js").Query} [query] @returns {Promise<T | Failure>}
 */
export async function ask(path, query) {
  try {
    return await get(path, query);
  } catch (error) {
    if (error instanceof Failure && [400, 404, 409].includes(error.status)) return error;
    throw error;
  }
}

/** @template T @param {string} path @param {import("./api.js").Query} [query] @returns {Promise<T | undefined>} */
export async function find(path, query) {
  /** @type {T | Failure} */
  const answer = await ask(path, query);
  return answer instanceof Failure ? undefined : answer;
}

/** A subject is a framework's id, or that and a task's with a slash between. @param {import("./wire.js").TaskRef} task */
export const subjectOf = ({ framework_id, id }) => `${framework_id}/${id}`;

/** @param {string} subject */
export const pathOf = (subject) => `v1/frameworks/${subject.split("/").map(encodeURIComponent).join("/tasks/")}`;

/** @param {string} id */
export const agentPath = (id) => `v1/agents/${encodeURIComponent(id)}`;
