// Reads what may be slow or may fail beside the poll, so that the rest of a view does not wait for it.

import { Failure, restAfter } from "./api.js";
import { redraw } from "./route.js";

/**
 * It has neither field until the first read ends, and changes in place.
 * @template T @typedef {{value?: T, failure?: Failure}} Reading
 */

/** What no view has asked for in this long is too old to show while it is read again. */
const forgetAfter = 60_000;
/** A view may ask as it is drawn, which must not make a loop of a failure. */
const leastRest = 1000;

/** @type {Map<string, {reading: Reading<unknown>, askedAt: number, nextAt: number}>} */
const entries = new Map();

/**
 * Returns the last answer at once, starts a read if one is due, and redraws when that ends.
 * @template T @param {string} key @param {() => Promise<T>} read @param {number} [keepFor]
 */
export function latest(key, read, keepFor = leastRest) {
  for (const [old, { askedAt }] of entries) if (Date.now() - askedAt > forgetAfter) entries.delete(old);
  const started = Date.now(), entry = entries.get(key) ?? { reading: {}, askedAt: 0, nextAt: 0 }, { reading } = entry;
  entries.set(key, Object.assign(entry, { askedAt: started }));
  if (entry.nextAt <= started) {
    entry.nextAt = Infinity;
    void read().then((value) => {
      Object.assign(reading, { value, failure: undefined });
      entry.nextAt = Date.now() + Math.max(keepFor, restAfter(started));
    }, (error) => {
      const failure = Failure.of(error), lost = failure.status === 0;
      // While the server is lost, the whole page says how old its numbers are.
      Object.assign(reading, { value: lost ? reading.value : undefined, failure });
      entry.nextAt = Date.now() + Math.max(leastRest, lost ? 0 : restAfter(started));
    }).then(redraw);
  }
  return /** @type {Reading<T>} */ (reading);
}
