// The workbench's folders and forms, without leaving the conversation.

import "./upload.js";
import { announce } from "./announce.js";
import { refresh, wanted } from "./jarvis-beside.js";
import { apply, follow } from "./live.js";
import { post } from "./post.js";

const byId = (id) => document.getElementById(id);

/** Sends the form by script. A refusal shows in its pane, and what was typed stays. */
function sendInPlace(form, then) {
  const trouble = form.closest("[data-pane]").querySelector("[data-trouble]");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.ariaBusy) return;
    form.ariaBusy = "true";
    const fields = new FormData(form, event.submitter);
    try {
      then(await post(form.action, fields), fields);
      trouble.hidden = true;
    } catch (error) {
      trouble.hidden = false;
      trouble.querySelector("p").textContent = error.message;
    } finally {
      form.ariaBusy = null;
    }
  });
}

function setUpFiles(upload) {
  byId("workbench").addEventListener("click", async (event) => {
    const link = event.target.closest("[data-folder]");
    if (!link) return;
    event.preventDefault();
    wanted.folder = link.dataset.folder;
    await refresh();
    byId("listing").querySelector("a")?.focus();
  });
  upload.addEventListener("change", () => upload.requestSubmit());
  sendInPlace(upload, ({ said }) => {
    upload.reset();
    announce(said);
    if (wanted.folder !== "data") wanted.folder = "";
    refresh();
  });
}

function setUpTerminal(prompt) {
  const { command } = prompt.elements;
  const typed = [];
  let back = 0;
  sendInPlace(byId("command-stopper"), () => command.focus());
  sendInPlace(prompt, (_, fields) => {
    back = typed.push(fields.get("command"));
    if (command.value === typed.at(-1)) command.value = "";
    byId("commands").scrollIntoView({ block: "end" });
  });
  command.addEventListener("keydown", (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step || !typed.length) return;
    event.preventDefault();
    back = Math.min(Math.max(back + step, 0), typed.length);
    command.value = typed[back] ?? "";
  });

  const countOver = () => document.querySelectorAll(".command[data-over]").length;
  let over = countOver();
  follow(byId("commands").dataset.stream, 0, {
    onConnection() {},
    onChange() {
      if (over !== countOver()) refresh();
      over = countOver();
    },
  });
}

setUpFiles(byId("upload"));
if (byId("prompt")) setUpTerminal(byId("prompt"));
sendInPlace(byId("address"), ({ html }) => apply(html));
