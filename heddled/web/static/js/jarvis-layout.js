// Folding and tabs. What is folded goes in a cookie, so that the next page arrives that way.

import { showNewest } from "./live.js";

const A_YEAR_S = 365 * 24 * 3600;

const studio = document.getElementById("studio");
const all = (selector) => [...studio.querySelectorAll(selector)];

function folded() {
  const start = `${studio.dataset.cookie}=`;
  const value = document.cookie.split("; ").find((each) => each.startsWith(start));
  return new Set(value?.slice(start.length).split(".").filter(Boolean));
}

function remember(part, isFolded) {
  const parts = folded();
  parts[isFolded ? "add" : "delete"](part);
  document.cookie = `${studio.dataset.cookie}=${[...parts].join(".")}; Path=${studio.dataset.root}; Max-Age=${A_YEAR_S}; SameSite=Lax`;
}

function asTabs(links, show) {
  for (const link of links) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      for (const each of links) each.ariaCurrent = each === link ? "true" : null;
      show(link.dataset);
    });
  }
}

document.getElementById("folding").addEventListener("submit", (event) => {
  event.preventDefault();
  const button = event.submitter;
  const isFolded = document.getElementById(button.value).toggleAttribute("data-folded");
  button.ariaExpanded = String(!isFolded);
  remember(button.value, isFolded);
});

for (const shelf of all(".shelf")) {
  // Not on "toggle": a filter opens every section, and that is no choice of the reader's.
  shelf.firstElementChild.addEventListener("click", () => remember(shelf.dataset.part, shelf.open));
}

document.addEventListener("filter-changed", ({ detail: words }) => {
  for (const shelf of all(".shelf")) shelf.open = Boolean(words) || !folded().has(shelf.dataset.part);
});

asTabs(all("a[data-view]"), ({ view }) => (studio.dataset.view = view));
asTabs(all("a[data-tab]"), ({ tab }) => {
  for (const pane of all("[data-pane]")) pane.hidden = pane.dataset.pane !== tab;
});

if (!location.hash && studio.querySelector(".exchange, .command")) showNewest();
