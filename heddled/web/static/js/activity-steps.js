// Every step: j and k move between rows, and a row fetches what is inside it when it opens.

const list = document.querySelector(".ledger__rows");
const MOVES = { j: 1, k: -1 };

function move(by) {
  const rows = [...list.children];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  const firstInView = rows.find((row) => row.getBoundingClientRect().top >= 0) ?? rows.at(-1);
  const next = at < 0 ? firstInView : rows[at + by];
  next?.querySelector("summary").focus();
}

function onKey(event) {
  const isTyping = event.target.closest("input, textarea, select, [popover]:popover-open");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in MOVES) move(MOVES[event.key]);
}

/** If this fails, the link to the step's own page stays where it is. */
async function load(details) {
  const link = details.querySelector("[data-inside]");
  if (!details.open || !link) return;
  const place = link.parentElement;
  place.ariaBusy = "true";
  const response = await fetch(`${link.href}/inside`, { redirect: "error" }).catch(() => null);
  if (response?.ok) place.innerHTML = await response.text();
  place.ariaBusy = null;
}

if (list) {
  document.addEventListener("keydown", onKey);
  list.addEventListener("toggle", ({ target }) => load(target), { capture: true });
  list.querySelectorAll("details[open]").forEach(load);
  document.getElementById(location.hash.slice(1))?.querySelector("summary")?.focus();
}
