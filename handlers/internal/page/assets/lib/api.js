// Calls the server that the page came from.

import { contact, noteReply, sleep } from "./pulse.js";

/** @import {Agent, Framework} from "./wire.js" */
/** @import {Role} from "./wire-roles.js" */
/** @typedef {Record<string, string | string[] | undefined>} Query */
/** @typedef {{code?: string, errors?: {field: string, message: string}[], forceable?: boolean}} Problem */

/** The server gives up on its heaviest calls after 30 seconds, and says why. */
const patience = 35_000;
const restFactor = 4, longestRest = 30_000;

/** How long to leave the server alone after a read that has just ended, which spares a busy one. @param {number} started */
export const restAfter = (started) => Math.min((Date.now() - started) * restFactor, longestRest);

/** A call that failed. Its status is 0 if no reply came. */
export class Failure extends Error {
  /** @param {number} status @param {string} detail @param {Problem} [problem] */
  constructor(status, detail, problem = {}) {
    super(detail);
    this.problem = problem;
    this.status = status;
  }

  /** @param {unknown} error */
  static of = (error) => (error instanceof Failure ? error : new Failure(500, String(error)));

  /** Whether a change may have been made all the same. */
  get inDoubt() {
    return this.status >= 500 || (this.status === 0 && this.problem.code !== "unsent");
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

let limitedAt = 0;

/** Whether a rate limit has refused a call in the last minute. */
export const isLimited = () => Date.now() - limitedAt < 60_000;

/** @param {string} url @param {RequestInit} request */
async function exchange(url, request) {
  if (contact().aborted) throw new Failure(0, "The server is unreachable.", { code: "unsent" });
  // A read can be made again, but only its reply says what became of a write.
  const timeout = AbortSignal.timeout(patience), signal = request.method ? timeout : AbortSignal.any([timeout, contact()]);
  try {
    const reply = await fetch(url, { ...request, cache: "no-store", signal });
    noteReply();
    noteClock(reply);
    return { reply, body: await reply.text() };
  } catch {
    throw timeout.aborted ? new Failure(504, "The answer took too long.") : new Failure(0, "The server did not answer.");
  }
}

/** @template T @param {string} url @param {RequestInit} request @returns {Promise<T>} */
async function call(url, request) {
  const deadline = Date.now() + patience;
  for (;;) {
    const { reply, body } = await exchange(url, request);
    if (reply.ok) return JSON.parse(body || "null");
    const wait = (Number(reply.headers.get("Retry-After")) || 1) * 1000;
    if (reply.status === 429) limitedAt = Date.now();
    if (reply.status !== 429 || Date.now() + wait > deadline) {
      const problem = reply.headers.get("Content-Type")?.includes("problem+json") ? JSON.parse(body) : {};
      throw new Failure(reply.status, problem.detail ?? `The reply had status ${reply.status}.`, problem);
    }
    await sleep(wait);
  }
}

/** @template T @param {string} path @param {Query} [query] @returns {Promise<T>} */
export const get = (path, query) => call(urlOf(path, query), {});

/** @template T @param {"POST" | "PATCH" | "DELETE"} method @param {string} path @param {object} [body] @param {Query} [query] @returns {Promise<T>} */
export const send = (method, path, body, query) => call(urlOf(path, query), { method, body: JSON.stringify(body) });

/** @typedef {{agents: Agent, frameworks: Framework, roles: Role}} Kinds */
/** @template T @typedef {{items: T[], readAt: number}} List */

/** How long a list is kept for each of its items: 300 are read at every poll, and 10,000 once a minute. */
const keepPerItem = 6;
const mostKept = 14;

/** @type {Map<string, {answer: Promise<unknown>, expires: number}>} */
const answers = new Map();

/**
 * Reads something, or returns it as it was last read. Callers share a read that is under way.
 * @template T @param {string} key @param {() => Promise<T>} read @param {(answer: T) => number} keepFor
 */
export function kept(key, read, keepFor) {
  let entry = answers.get(key);
  if (!entry || entry.expires <= Date.now()) {
    const fresh = { answer: read(), expires: Infinity };
    fresh.answer.then((answer) => (fresh.expires = Date.now() + keepFor(answer)), () => (fresh.expires = 0));
    entry = fresh;
  }
  answers.delete(key);
  answers.set(key, entry);
  if (answers.size > mostKept) answers.delete([...answers.keys()][0]);
  return /** @type {Promise<T>} */ (entry.answer);
}

/** Has the next poll read everything afresh, as it must after a change. */
export const forgetLists = () => answers.clear();

/** @template {keyof Kinds} K @param {K} kind @param {Query} [query] */
export const list = (kind, query = {}) =>
  /** @type {Promise<List<Kinds[K]>>} */ (kept(kind + queryString(query), () => readList(kind, query), ({ items }) => items.length * keepPerItem));

/** @param {keyof Kinds} kind @param {Query} query @returns {Promise<List<unknown>>} */
async function readList(kind, query) {
  const items = [];
  let after;
  do {
    /** @type {Record<keyof Kinds, unknown[]> & {next?: string}} */
    const page = await get(`v1/${kind}`, { ...query, limit: "10000", after });
    items.push(...page[kind]);
    after = page.next;
  } while (after);
  return { items, readAt: Date.now() };
}
