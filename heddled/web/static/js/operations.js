// The operations of an API's description: searching them, and counting the ticks.

function operations(form, search) {
  const rows = [...form.querySelectorAll(".operations > li")].map((row) => {
    const box = row.querySelector("input");
    return { row, box, words: `${row.textContent} ${box.value}`.toLowerCase() };
  });
  const most = Number(form.dataset.most);

  function count() {
    const ticked = rows.filter(({ box }) => box.checked).length;
    const shown = rows.filter(({ row }) => !row.hidden).length;
    const found = shown === rows.length ? "" : shown ? `${shown} found. ` : "Nothing matches. ";
    const excess = ticked > most ? `Take at most ${most} at once.` : "";
    form.querySelector("[data-count]").textContent = `${found}${ticked || "None"} ticked. ${excess}`;
    search.setCustomValidity(excess);
  }

  search.addEventListener("input", () => {
    const wanted = search.value.toLowerCase().split(/\s+/);
    for (const { row, words } of rows) row.hidden = !wanted.every((word) => words.includes(word));
  });
  // Enter would send the form.
  search.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
  form.addEventListener("input", count);
  form.addEventListener("click", ({ target }) => {
    const tick = target.closest("[data-tick]")?.dataset.tick;
    if (!tick) return;
    for (const { row, box } of rows) box.checked = tick === "all" && (box.checked || !row.hidden);
    count();
  });
  count();
}

const search = document.querySelector("[data-operations] [data-search]");
if (search) operations(search.form, search);
