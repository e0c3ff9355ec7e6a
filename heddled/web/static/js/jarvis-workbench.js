// The workbench's folders and forms, without leaving the conversation.

import "./upload.js";
import { announce } from "./announce.js";
import { refresh, wanted } from "./jarvis-beside.js";
import { sendInPlace } from "./jarvis-forms.js";
import { apply, follow } from "./live.js";

const byId = (id) => document.getElementById(id);

function setUpFiles(upload) {
  byId("workbench").addEventListener("click", async (event) => {
    const link = event.target.closest("[data-folder]");
    if (!link) return;
    event.preventDefault();
    wanted.folder = link.dataset.folder;
    await refresh();
    byId("listing").querySelector("a")?.focus();
  });
  upload.addEventListener("change", () => {
    upload.requestSubmit();
    // Or choosing the same file after a refusal would be no change.
    if (upload.checkValidity()) upload.reset();
  });
  sendInPlace(upload, ({ said }) => {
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
