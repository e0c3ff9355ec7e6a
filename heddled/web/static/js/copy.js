// Makes the button of each `copyable` work.

import { announce } from "./announce.js";

const CONFIRM_MS = 1600;

async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // Plain HTTP on an office network has no clipboard API, but the older way works there.
    getSelection().selectAllChildren(element);
    return document.execCommand("copy");
  }
}

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const copied = await copy(button.closest(".copyable").querySelector(".code"));
  announce(copied ? "Copied." : "The text is selected. Copy it with the keyboard.");
  button.toggleAttribute("data-copied", copied);
  setTimeout(() => button.removeAttribute("data-copied"), CONFIRM_MS);
});
