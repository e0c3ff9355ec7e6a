// Asks what was wrong with a reply without leaving the chat. Without this, the link leads to a page.

import { post } from "./post.js";

const dialog = document.getElementById("not-right");
const form = dialog.querySelector("form");
const thanks = dialog.querySelector("[data-thanks]");
const problem = dialog.querySelector("[role=alert]");

document.addEventListener("click", (event) => {
  const link = event.target.closest("a.not-right");
  if (!link) return;
  event.preventDefault();
  if (form.action !== link.href) form.reset();
  form.action = link.href;
  [form.hidden, thanks.hidden, problem.hidden] = [false, true, true];
  dialog.showPopover();
  form.elements.note.focus();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await post(form.action, new FormData(form));
  } catch (error) {
    problem.querySelector("p").textContent = error.message;
    problem.hidden = false;
    return;
  }
  form.reset();
  [form.hidden, thanks.hidden] = [true, false];
  thanks.querySelector("button").focus();
});
