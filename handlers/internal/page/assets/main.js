// Polls the server, and draws the view that the address names.

import { Failure } from "./lib/api.js";
import { readCluster } from "./lib/cluster.js";
import { draw, h } from "./lib/dom.js";
import { number } from "./lib/format.js";
import { href, route } from "./lib/route.js";
import { status, trouble } from "./parts/trouble.js";
import { views } from "./views/all.js";

/** @import {Child} from "./lib/dom.js" */

const pollEvery = 2000, pollHiddenEvery = 30_000;
/** The pause after a poll is at least this many times its length, which spares a busy server. */
const restFactor = 4;

const [nav, main, statusBox, troubleBox] = ["nav", "main", "#status", "#trouble"].map(
  (selector) => /** @type {HTMLElement} */ (document.querySelector(selector)));

/** @type {() => Child} */
let content = () => undefined;
/** @type {Failure | undefined} */
let failure;
let pending = 0, readAt = 0, polls = 0, timer = 0;

const current = () => views.find(({ path }) => path === route().view) ?? views[0];

function drawAll() {
  const shown = current();
  document.title = `${shown.name} · Allot`;
  draw(nav, views.filter(({ under }) => !under).map(({ path, name }) => h("a", { href: href(path), "aria-current": path === (shown.under ?? shown.path) && "page" },
    name, path === "waiting" && pending > 0 && h("span.badge", {}, number(pending)))));
  draw(statusBox, status(failure, readAt));
  draw(troubleBox, failure && trouble(failure, readAt));
  main.classList.toggle("stale", failure !== undefined);
  draw(main, content());
}

async function poll() {
  clearTimeout(timer);
  const turn = ++polls, started = Date.now();
  try {
    const cluster = await readCluster();
    const drawView = await current().view(cluster);
    if (turn !== polls) return;
    [content, failure, pending, readAt] = [drawView, undefined, cluster.waiting, Date.now()];
  } catch (error) {
    if (turn !== polls) return;
    failure = error instanceof Failure ? error : new Failure(500, String(error));
  }
  // Each call after a 401 would make the browser ask for a password again.
  if (failure?.status !== 401) timer = setTimeout(poll, pause(Date.now() - started));
  drawAll();
}

/** @param {number} took */
function pause(took) {
  if (document.hidden) return pollHiddenEvery;
  return Math.min(Math.max(pollEvery, took * restFactor), pollHiddenEvery);
}

function enterView() {
  content = () => !failure && h("p.loading", {}, "Loading…");
  drawAll();
  nav.querySelector("[aria-current]")?.scrollIntoView({ inline: "center", block: "nearest" });
  scrollTo(0, 0);
  void poll();
}

addEventListener("hashchange", () => {
  // A link inside the old view is about to go, and would take the focus with it.
  if (main.contains(document.activeElement)) main.focus();
  enterView();
});
addEventListener("redraw", drawAll);
addEventListener("reload", poll);
document.addEventListener("visibilitychange", () => document.hidden || failure?.status === 401 || poll());
enterView();
