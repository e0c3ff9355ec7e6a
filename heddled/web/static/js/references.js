// A press on a reference, such as {facts.topics}, writes it into the field that was last in use.

let lastUsed;

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("[data-takes-references] textarea")) lastUsed = target;
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-references] button")) return;
  const fields = [...target.closest("[data-takes-references]").querySelectorAll("textarea")];
  const used = fields.find((each) => each === lastUsed);
  const field = used ?? fields.find((each) => !each.value) ?? fields[0];
  if (!used) field.setSelectionRange(field.value.length, field.value.length);
  field.setRangeText(target.value, field.selectionStart, field.selectionEnd, "end");
  field.focus();
  field.dispatchEvent(new Event("input", { bubbles: true }));
});
