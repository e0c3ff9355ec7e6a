// A filter applies as soon as it is picked, and the address holds only what was chosen.

const form = document.querySelector("[data-filters]");

// Arrow keys change a closed list at every press, so the keyboard applies a filter with Search.
let byKeyboard = false;
form?.addEventListener("keydown", () => (byKeyboard = true));
form?.addEventListener("pointerdown", () => (byKeyboard = false));

form?.addEventListener("change", ({ target }) => {
  if (target.type !== "search" && !byKeyboard) form.requestSubmit();
});

form?.addEventListener("formdata", ({ formData }) => {
  for (const [name, value] of [...formData]) if (!value) formData.delete(name);
});
