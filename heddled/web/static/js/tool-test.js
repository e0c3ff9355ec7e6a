// A test may really send something, so a double click runs it once.

const form = document.querySelector("[data-trial]");
const run = form?.querySelector("[type=submit]");

form?.addEventListener("submit", (event) => {
  if (run.ariaDisabled) event.preventDefault();
  run.ariaDisabled = "true";
});
addEventListener("pageshow", () => run?.removeAttribute("aria-disabled"));
