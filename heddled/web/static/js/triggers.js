// Keeps each trigger's standing up to date. A check that finds nothing is no event, so there is
// no stream to follow: the page is asked for again, soon at first for the sake of Check now.

const FIRST_MS = 1000;
const SLOWEST_MS = 15_000;

function redraw(present, fresh) {
  for (const fold of present.querySelectorAll("details")) {
    const twin = fold.id ? fresh.querySelector(`#${CSS.escape(fold.id)}`) : fresh.querySelector("details:not([id])");
    twin?.toggleAttribute("open", fold.open);
  }
  const inUse = present.contains(document.activeElement) && document.activeElement.matches(":focus-visible");
  if (!inUse && present.innerHTML !== fresh.innerHTML) present.replaceChildren(...fresh.childNodes);
}

async function refresh(wait) {
  // A lost connection leaves what is shown, and the next round tries again.
  const response = document.hidden ? null : await fetch(location.pathname).catch(() => null);
  const page = new DOMParser().parseFromString((await response?.text().catch(() => "")) ?? "", "text/html");
  for (const present of document.querySelectorAll("[data-refreshed]")) {
    const fresh = page.getElementById(present.id);
    if (fresh) redraw(present, fresh);
  }
  setTimeout(refresh, wait, Math.min(wait * 2, SLOWEST_MS));
}

if (document.querySelector("[data-refreshed]")) setTimeout(refresh, FIRST_MS, FIRST_MS);
