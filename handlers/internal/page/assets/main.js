// Polls the server, and draws the view that the address names.

import { Failure, forgetLists, restAfter, urlOf } from "./lib/api.js";
import { readCluster } from "./lib/cluster.js";
import { draw, h } from "./lib/dom.js";
import { number } from "./lib/format.js";
import { contact, watch } from "./lib/pulse.js";
import { href, route } from "./lib/route.js";
import { heading } from "./parts/layout.js";
import { status, trouble, unread } from "./parts/trouble.js";
import { views } from "./views/all.js";

/** @import {Child} from "./lib/dom.js" */

const pollEvery = 2000, pollHiddenEvery = 30_000;
/** A poll that takes longer than this leaves numbers that are no longer live. */
const slowAfter = 3000;

const [nav, main, statusBox, troubleBox] = ["nav", "main", "#status", "#trouble"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)));

/** Draws the view, once that has been read. @type {(() => Child) | undefined} */
let content;
/** @type {Failure | undefined} */
let failure;
let pending = 0, readAt = 0, polls = 0, timer = 0, slow = false;
let lastPoll = Promise.resolve();

const current = () => views.find(({ path }) => path === route().view) ?? views[0];

function drawAll() {
  const shown = current();
  document.title = `${shown.name} · Allot`;
  draw(nav, views.filter(({ under }) => !under).map(({ path, name }) => h("a", { href: href(path), "aria-current": path === (shown.under ?? shown.path) && "page" },
    name, path === "waiting" && pending > 0 && h("span.badge", {}, number(pending)))));
  draw(statusBox, status(failure, readAt, slow));
  draw(troubleBox, failure && trouble(failure, content ? readAt : 0));
  main.classList.toggle("stale", failure !== undefined && content !== undefined);
  draw(main, content ? content() : [failure && heading(shown.name, undefined), h(failure ? "section.card" : "div", {}, unread(failure))]);
}

/** Polls take turns, and of those that wait only the last is made, so typing a search costs few calls. */
function poll() {
  clearTimeout(timer);
  const turn = ++polls;
  lastPoll = lastPoll.then(() => (turn === polls ? read(turn) : undefined)).catch(reportError);
}

/** @param {number} turn */
async function read(turn) {
  const started = Date.now(), overdue = setTimeout(() => turn === polls && showSlow(), slowAfter);
  try {
    const cluster = await readCluster();
    if (turn !== polls) return;
    const drawView = await current().view(cluster);
    if (turn !== polls) return;
    [content, failure, pending, readAt] = [drawView, undefined, cluster.waiting, Date.now()];
  } catch (error) {
    if (turn !== polls) return;
    failure = Failure.of(error);
  } finally {
    clearTimeout(overdue);
  }
  slow = false;
  if (!isSignedOut()) timer = setTimeout(poll, pause(started));
  drawAll();
}

function showSlow() {
  slow = true;
  drawAll();
}

/** Each call after a 401 would make the browser ask for a password again. */
const isSignedOut = () => failure?.status === 401;

/** @param {number} started */
function pause(started) {
  if (document.hidden) return pollHiddenEvery;
  return failure?.status === 0 ? pollEvery : Math.max(pollEvery, restAfter(started));
}

function enterView() {
  // The new view does not wait for the old one's reads.
  [content, lastPoll] = [undefined, Promise.resolve()];
  drawAll();
  nav.querySelector("[aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
  scrollTo(0, 0);
  poll();
}

addEventListener("hashchange", () => {
  // A link inside the old view is about to go, and would take the focus with it.
  if (main.contains(document.activeElement)) main.focus();
  enterView();
});
addEventListener("redraw", drawAll);
addEventListener("reload", poll);
document.addEventListener("visibilitychange", () => document.hidden || isSignedOut() || poll());
void watch(urlOf("health"), () => {
  // What is kept would pass for an answer from a server that is lost.
  if (contact().aborted) forgetLists();
  if (!isSignedOut()) poll();
});
enterView();
