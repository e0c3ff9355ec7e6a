// An action's form: inputs that follow the braces, a warning about keys, and a list's preview.

const PLACEHOLDER = /\{\{\s*secret\.[\w.-]+\s*\}\}|\{([\p{L}_][\p{L}\p{N}_]*)\}/gu;
const A_NUMBER = /(^|_)(amount|eur|quantity)$/;
const PAUSE_MS = 300;

const textOf = (form, selector) => [...form.querySelectorAll(selector)].map((field) => field.value).join("\n");

function inputRows(form, list) {
  const nameOf = (row) => row.querySelector("input");
  const adder = form.querySelector("[data-add-input]");
  let made = 0;

  function add() {
    const row = form.querySelector("[data-blank-input]").content.firstElementChild.cloneNode(true);
    made += 1;
    for (const field of row.querySelectorAll("[id]")) field.id += made;
    for (const label of row.querySelectorAll("label")) label.htmlFor += made;
    return list.appendChild(row);
  }

  // A row that came from braces goes with them, unless someone has changed it since.
  function followBraces() {
    const names = new Set([...textOf(form, "[data-template]").matchAll(PLACEHOLDER)].map((match) => match[1]));
    names.delete(undefined);
    for (const row of [...list.children]) {
      const name = nameOf(row).value.trim();
      const tidied = name.includes(" ") ? name.toLowerCase().replace(/\s+/g, "_") : name;
      if (!names.delete(tidied) && "found" in row.dataset) row.remove();
    }
    for (const name of names) {
      const row = add();
      row.dataset.found = "";
      nameOf(row).value = name;
      if (A_NUMBER.test(name)) row.querySelector("[name=input_type]").value = "number";
    }
  }

  adder.addEventListener("click", () => nameOf(add()).focus());
  list.addEventListener("input", ({ target }) => delete target.closest("li").dataset.found);
  list.addEventListener("click", ({ target }) => {
    if (!target.closest("[data-remove]")) return;
    target.closest("li").remove();
    adder.focus();
  });
  form.addEventListener("input", ({ target }) => "template" in target.dataset && followBraces());
}

function keyWarning(form, warning) {
  const likeAKey = new RegExp(form.dataset.likeAKey, "i");
  form.addEventListener("input", () => {
    warning.hidden = !likeAKey.test(textOf(form, "[data-no-keys]").replace(PLACEHOLDER, " "));
  });
}

function listPreview(form) {
  const { rows, upload, csrf } = form.elements;
  let timer;
  let latest;

  async function draw() {
    const body = new FormData(form);
    body.set("only", "preview");
    const asked = fetch(form.action, { method: "POST", body, headers: { "X-CSRF-Token": csrf.value } });
    latest = asked;
    // Saving reports any fault in full, so a preview that cannot be had is only left as it was.
    const answer = await asked.then((response) => response.json()).catch(() => ({}));
    if (latest !== asked) return;
    upload.setCustomValidity(upload.value ? (answer.error ?? "") : "");
    if (answer.error) upload.reportValidity();
    if (!answer.html) return;
    const focused = document.activeElement.id;
    document.getElementById("list-preview").outerHTML = answer.html;
    document.getElementById(focused)?.focus();
  }

  rows.addEventListener("input", () => {
    upload.value = "";
    clearTimeout(timer);
    timer = setTimeout(draw, PAUSE_MS);
  });
  form.addEventListener("change", ({ target }) => ["upload", "column"].includes(target.name) && draw());
}

const form = document.querySelector("[data-tool-form]");
const list = form?.querySelector("[data-inputs]");
const warning = form?.querySelector("#key-warning");
if (list) inputRows(form, list);
if (warning) keyWarning(form, warning);
if (form?.elements.upload) listPreview(form);
