// What someone has typed, opened or focused in a piece of the page, kept when it is drawn again.

/** `data-edited` marks a field that the server has drawn with what was typed into it before. */
export function isEdited(field) {
  if ("edited" in field.dataset) return true;
  if (!field.options) return field.value !== field.defaultValue;
  return [...field.options].some((option) => option.selected !== option.defaultSelected);
}

export function replaceKeepingWork(present, fresh) {
  const twin = (element) => element.id && fresh.querySelector(`#${CSS.escape(element.id)}`);
  const focused = present.contains(document.activeElement) && document.activeElement.id;

  const folds = [...fresh.querySelectorAll("summary")];
  for (const summary of present.querySelectorAll("summary")) {
    const index = folds.findIndex((each) => each.textContent === summary.textContent);
    if (index >= 0) folds.splice(index, 1)[0].parentElement.open = summary.parentElement.open;
  }
  for (const field of [...present.querySelectorAll(".field__control")].filter(isEdited)) {
    if (twin(field)) twin(field).closest(".field").replaceWith(field.closest(".field"));
  }
  for (const kept of present.querySelectorAll("[data-kept]")) {
    if (twin(kept)) twin(kept).replaceWith(kept);
  }
  present.replaceWith(fresh);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}
