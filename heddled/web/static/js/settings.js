// A test can take a while. Its button says so, and a second press sends no second mail.

document.addEventListener("submit", (event) => {
  const button = event.submitter;
  if (!button?.dataset.busy) return;
  if (button.ariaDisabled === "true") return event.preventDefault();
  const label = button.querySelector("span");
  const words = label.textContent;
  button.ariaDisabled = "true";
  label.textContent = button.dataset.busy;
  // The Back button brings this page back just as it was left.
  addEventListener("pagehide", () => {
    button.ariaDisabled = null;
    label.textContent = words;
  }, { once: true });
});
