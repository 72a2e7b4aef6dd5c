// Calls the server that the page came from.

/** @import {Agent, Framework, Task} from "./wire.js" */
/** @import {Role} from "./wire-roles.js" */
/** @typedef {Record<string, string | string[] | undefined>} Query */
/** @typedef {{code?: string, errors?: {field: string, message: string}[], forceable?: boolean}} Problem */

const patience = 30_000;

/** A call that failed. Its status is 0 if no reply came. */
export class Failure extends Error {
  /** @param {number} status @param {string} detail @param {Problem} [problem] */
  constructor(status, detail, problem = {}) {
    super(detail);
    this.problem = problem;
    this.status = status;
  }
}

/** The parameters that have a value. @param {Query} query */
export function queryString(query) {
  const text = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => [value ?? []].flat().filter(Boolean).map((one) => [name, one]))).toString();
  return text && `?${text}`;
}

/**
 * Leaves out any user and password in the page's address, since fetch refuses those.
 * @param {string} path @param {Query} [query]
 */
export const urlOf = (path, query = {}) => new URL(path + queryString(query), location.origin + location.pathname).href;

let clockOffset = 0;

/** The server's time, so that a wrong clock here does not change how long a task has waited. */
export const now = () => Date.now() + clockOffset;

/** @param {Response} reply */
function noteClock(reply) {
  const offset = Date.parse(reply.headers.get("Date") ?? "") - Date.now();
  // The header has whole seconds, and a reply takes time.
  clockOffset = Math.abs(offset) > 5000 ? offset : 0;
}

/** @template T @param {string} url @param {RequestInit} request @returns {Promise<T>} */
async function call(url, request) {
  let reply, body;
  try {
    reply = await fetch(url, { ...request, cache: "no-store", signal: AbortSignal.timeout(patience) });
    body = await reply.text();
  } catch {
    throw new Failure(0, "The server did not answer.");
  }
  noteClock(reply);
  if (reply.ok) return JSON.parse(body || "null");
  const problem = reply.headers.get("Content-Type")?.includes("problem+json") ? JSON.parse(body) : {};
  throw new Failure(reply.status, problem.detail ?? `The reply had status ${reply.status}.`, problem);
}

/** @template T @param {string} path @param {Query} [query] @returns {Promise<T>} */
export const get = (path, query) => call(urlOf(path, query), {});

/** @template T @param {"POST" | "PATCH" | "DELETE"} method @param {string} path @param {object} [body] @param {Query} [query] @returns {Promise<T>} */
export const send = (method, path, body, query) => call(urlOf(path, query), { method, body: JSON.stringify(body) });

/** @typedef {{agents: Agent, frameworks: Framework, roles: Role, tasks: Task}} Kinds */
/** @template T @typedef {{items: T[], whole: boolean, readAt: number}} List */

/** How long a list is kept for each of its items: 300 are read at every poll, and 10,000 once a minute. */
const keepPerItem = 6;
const mostKept = 8;

/** @type {Map<string, {list: Promise<List<unknown>>, expires: number}>} */
const lists = new Map();

/**
 * Reads a list, or returns it as it was last read. Tasks have no bound in number, so only their first page is read.
 * @template {keyof Kinds} K @param {K} kind @param {Query} [query]
 */
export function list(kind, query = {}) {
  const key = kind + queryString(query);
  let entry = lists.get(key);
  if (!entry || entry.expires <= Date.now()) {
    const fresh = { list: readList(kind, query), expires: Infinity };
    fresh.list.then(({ items }) => (fresh.expires = Date.now() + items.length * keepPerItem), () => (fresh.expires = 0));
    entry = fresh;
  }
  lists.delete(key);
  lists.set(key, entry);
  if (lists.size > mostKept) lists.delete([...lists.keys()][0]);
  return /** @type {Promise<List<Kinds[K]>>} */ (entry.list);
}

export const forgetLists = () => lists.clear();

/** @param {keyof Kinds} kind @param {Query} query @returns {Promise<List<unknown>>} */
async function readList(kind, query) {
  const items = [];
  let after;
  do {
    /** @type {Record<keyof Kinds, unknown[]> & {next?: string}} */
    const page = await get(`v1/${kind}`, { ...query, limit: "10000", after });
    items.push(...page[kind]);
    after = page.next;
  } while (after && kind !== "tasks");
  return { items, whole: !after, readAt: Date.now() };
}
