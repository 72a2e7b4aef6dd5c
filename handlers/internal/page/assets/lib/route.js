// Keeps the view and its filters in the address, so that every screen has a link.

import { queryString } from "./api.js";

/** @import {Query} from "./api.js" */

export function route() {
  const [, view, query] = /^#?\/?([^?]*)(.*)$/.exec(location.hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/** @param {string} name */
export const param = (name) => route().params.get(name) ?? "";

/** @param {string} view @param {Query} [query] */
export const href = (view, query = {}) => `#/${view}${queryString(query)}`;

/** Changes parameters of this view, and goes back to its first page unless one is given. @param {Query} changes */
export function setParams(changes) {
  const { view, params } = route();
  history.replaceState(null, "", href(view, { ...Object.fromEntries(params), page: "", ...changes }));
  redraw();
}

/** Draws the view again from what it has read. */
export const redraw = () => void dispatchEvent(new Event("redraw"));

/** Reads what the view needs again, and draws it. */
export const reload = () => void dispatchEvent(new Event("reload"));
