// Tells a server that hangs from one that is slow on a call, by whether it still answers a call that costs it nothing.

/** Polls come more often than this, so a server that keeps up is never probed. */
const quietFor = 2500;
const probePatience = 2500;

let heardAt = Date.now(), line = new AbortController();

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const noteReply = () => void (heardAt = Date.now());

/** Is aborted when the server falls silent. Once it answers again, there is a new one. */
export const contact = () => line.signal;

/** @param {string} url of a route that needs no credentials and counts against no rate limit @param {() => void} onChange */
export async function watch(url, onChange) {
  for (;;) {
    const lost = line.signal.aborted;
    await sleep(lost ? 1000 : 250);
    if (document.hidden || (!lost && Date.now() - heardAt < quietFor)) continue;
    const started = Date.now();
    await fetch(url, { cache: "no-store", signal: AbortSignal.timeout(probePatience) }).then(noteReply, () => {});
    const silent = heardAt < started;
    if (silent === lost) continue;
    if (silent) line.abort();
    else line = new AbortController();
    onChange();
  }
}
