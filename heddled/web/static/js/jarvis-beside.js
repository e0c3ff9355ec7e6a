// Keeps what stands beside Jarvis's conversation up to date: resources, files, budget and pages.

import { apply } from "./live.js";

const studio = document.getElementById("studio");
const things = () => [...studio.querySelectorAll("[data-thing]")];

export const wanted = {
  conversation: studio.dataset.conversation,
  folder: document.getElementById("listing").dataset.shows,
  q: document.getElementById("filter").elements.q.value,
};

let shown = { ...wanted };
let latest = Promise.resolve();
let queued = false;

async function load() {
  queued = false;
  const asked = { ...wanted };
  // A lost connection has its notice by the message box, and the next change asks again.
  const response = await fetch(`${studio.dataset.beside}?${new URLSearchParams(asked)}`).catch(() => null);
  const html = response?.ok && !response.redirected && (await response.text().catch(() => ""));
  if (!html) return;
  const known = new Set(things().map((each) => each.dataset.thing));
  apply(html);
  if (asked.q === shown.q && asked.folder === shown.folder) {
    for (const each of things()) each.toggleAttribute("data-new", !known.has(each.dataset.thing));
  }
  shown = asked;
}

/** One request at a time, and at most one waiting, however many changes there are meanwhile. */
export function refresh() {
  if (!queued) latest = latest.then(load);
  queued = true;
  return latest;
}

document.addEventListener("visibilitychange", () => document.hidden || refresh());
