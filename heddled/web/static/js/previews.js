// Keeps a form's #preview up to date, by sending the form just as its Preview button would.
// A control marked `data-redraws` also has the #fields drawn again, since their choices follow it.

const PAUSE_MS = 250;

const form = document.querySelector("[data-previews]");
let timer;
let latest = 0;
let fieldsAreStale = false;

const filledIn = () => new URLSearchParams(new FormData(form));

async function fetchPage(body) {
  try {
    const response = await fetch(form.getAttribute("action"), { method: "POST", body });
    return new DOMParser().parseFromString(await response.text(), "text/html");
  } catch {
    return null;
  }
}

function swap(id, page) {
  const [present, fresh] = [document.getElementById(id), page.getElementById(id)];
  for (const fold of present.querySelectorAll("details[id]")) {
    page.getElementById(fold.id)?.toggleAttribute("open", fold.open);
  }
  const focused = present.contains(document.activeElement) && document.activeElement;
  const twin = focused && [...fresh.querySelectorAll("input, select, textarea, button")].find(
    (each) => (focused.id ? each.id === focused.id : each.name === focused.name && each.value === focused.value),
  );
  if (present.innerHTML !== fresh.innerHTML || id === "fields") present.replaceChildren(...fresh.childNodes);
  if (!twin) return;
  twin.focus({ preventScroll: true });
  if (focused.selectionStart != null) twin.setSelectionRange(focused.selectionStart, focused.selectionEnd);
}

async function refresh() {
  clearTimeout(timer);
  const mine = ++latest;
  const sent = filledIn();
  const page = await fetchPage(sent);
  if (mine !== latest) return;
  if (!page?.getElementById("preview")) {
    document.getElementById("preview").textContent = "Heddled did not answer, so there is nothing to show here.";
    return;
  }
  // Drawing the fields now would undo whatever was typed while the answer was on its way.
  if (String(sent) !== String(filledIn())) return refresh();
  if (fieldsAreStale) swap("fields", page);
  fieldsAreStale = false;
  swap("preview", page);
}

form?.addEventListener("input", ({ target }) => {
  fieldsAreStale ||= "redraws" in target.dataset;
  clearTimeout(timer);
  if (fieldsAreStale) refresh();
  else if (form.dataset.previews === "live") timer = setTimeout(refresh, PAUSE_MS);
  else document.getElementById("preview").replaceChildren();
});

form?.addEventListener("submit", (event) => {
  if (event.submitter?.value === "save") return;
  event.preventDefault();
  fieldsAreStale = true;
  refresh();
});
