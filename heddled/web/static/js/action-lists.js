// Narrows a list of actions as one types, and offers approval only for those that are ticked.

function narrow(list, query) {
  const wanted = query.toLowerCase().split(/\s+/);
  const rows = [...list.querySelectorAll("[data-words]")];
  for (const row of rows) {
    row.hidden = !wanted.every((word) => row.dataset.words.toLowerCase().includes(word));
  }
  list.querySelector("[data-none]").hidden = rows.some((row) => !row.hidden);
  if (query && "open" in list) list.open = true;
}

for (const search of document.querySelectorAll("[data-filters]")) {
  const list = document.getElementById(search.dataset.filters);
  search.addEventListener("input", ({ target }) => narrow(list, target.value));
  // Enter would send the form that the search stands in.
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
}

const approve = document.getElementById("approve");

function offerWhatIsTicked() {
  const ticked = new FormData(approve.form).getAll("tools");
  for (const box of approve.querySelectorAll("input")) {
    box.closest("label").hidden = !ticked.includes(box.value);
  }
  approve.querySelector("[data-none]").hidden = ticked.length > 0;
}

if (approve) {
  approve.form.addEventListener("change", offerWhatIsTicked);
  offerWhatIsTicked();
}
