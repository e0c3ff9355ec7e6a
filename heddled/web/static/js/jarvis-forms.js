// Sends the forms around Jarvis's conversation without leaving it.

import { post } from "./post.js";

// Longer than the server takes to give up on a slow web page.
const PATIENCE_MS = 60_000;

/** For a form, or any form inside `holder`. A refusal shows nearby, and what was typed stays. */
export function sendInPlace(holder, then) {
  const trouble = holder.closest("[data-pane], [popover]").querySelector("[data-trouble]");
  holder.addEventListener("submit", async (event) => {
    event.preventDefault();
    const form = event.target;
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const fields = new FormData(form, event.submitter);
    try {
      then(await post(form.action, fields, PATIENCE_MS), fields);
      trouble.hidden = true;
    } catch (error) {
      trouble.hidden = false;
      trouble.querySelector("p").textContent = error.message;
    } finally {
      form.ariaBusy = null;
    }
  });
}
