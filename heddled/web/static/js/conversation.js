// A conversation, live, in Try it or on a chat page.
// Without this script the same forms work, one page load at a time.

import { announce } from "./announce.js";
import { attachments } from "./attachments.js";
import { follow, showNewest } from "./live.js";
import { post } from "./post.js";

const DOUBLE_CLICK_MS = 600;

const byId = (id) => document.getElementById(id);
const composer = byId("composer");
const { text, key } = composer.elements;
const stopper = byId("stopper");
const attached = attachments(composer, showProblem);
const tell = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

let sending = false;
let waited = false;
let pressedAgain = false;
let answered = finishedAnswers().length;

function finishedAnswers() {
  return document.querySelectorAll(".exchange[data-state=done] .answer__body");
}

function showProblem(message) {
  byId("problem").hidden = !message;
  byId("problem-words").textContent = message;
}

/** From its top, so that on a small screen Approve never shows without what it approves. */
function presentRequest() {
  announce(document.querySelector("[data-waits]")?.dataset.waits || "Waiting for approval.");
  requestAnimationFrame(() => document.querySelector("[data-waits]")?.scrollIntoView());
}

function reflectConversation() {
  const started = byId("chat").childElementCount > 0;
  for (const element of document.querySelectorAll("[data-until-started]")) element.hidden = started;
  const current = document.querySelector(".exchange:is([data-state=working], [data-state=waiting])");
  byId("stop").hidden = !current;
  stopper.elements.turn_id.value = current?.dataset.turn ?? "";
  tell("conversation-changed");
  const waits = current?.dataset.state === "waiting";
  if (waits && !waited) presentRequest();
  waited = waits;

  const answers = finishedAnswers();
  if (answers.length > answered) announce(answers[answers.length - 1].innerText);
  answered = answers.length;
}

function listen() {
  const { stream, after } = byId("chat").dataset;
  follow(stream, after, {
    onChange: reflectConversation,
    onConnection: (connected) => (byId("offline").hidden = connected),
  });
}

/** The first message makes the conversation. From then on the address bar names it. */
function enter({ page, stream, stop }) {
  history.replaceState(null, "", page);
  composer.action = page;
  stopper.action = stop;
  byId("chat").dataset.stream = stream;
  tell("conversation-begun", page.split("/").pop());
  listen();
}

/** Takes the turns of the page before this one, and leaves the reader where they were. */
async function showEarlier(address) {
  const response = await fetch(address);
  const earlier = new DOMParser().parseFromString(await response.text(), "text/html");
  const [first, pane] = [byId("chat").firstElementChild, byId("chat").closest("[data-follows]")];
  const top = first.getBoundingClientRect().top;
  for (const id of ["chat", "account"]) byId(id)?.prepend(...earlier.getElementById(id).children);
  const next = earlier.querySelector("#earlier a");
  if (next) byId("earlier").querySelector("a").href = next.getAttribute("href");
  else byId("earlier").remove();
  pane.scrollTop += first.getBoundingClientRect().top - top;
  answered = finishedAnswers().length;
}

/** With a `choice` of a question's card, what is in the box stays there. */
async function send(words = text.value, choice = "") {
  const files = attached.chosen();
  if (sending || !(choice || words.trim() || files.length)) return;
  sending = true;
  document.querySelector(".said")?.remove(); // it would float over the answer
  composer.ariaBusy = files.length ? "true" : null;
  try {
    const fields = new FormData(composer);
    fields.set("text", words);
    if (choice) fields.set("choice", choice);
    fields.delete("files");
    for (const file of files) fields.append("files", file);
    const answer = await post(composer.action, fields);
    key.value = answer.key;
    attached.drop(files);
    // Whatever was typed while this was on its way belongs to the next message.
    if (text.value.startsWith(words)) text.value = text.value.slice(words.length);
    if (!byId("chat").dataset.stream) enter(answer);
    showProblem("");
    showNewest();
  } catch (error) {
    showProblem(text.value ? `${error.message} Your message is still in the box.` : error.message);
  } finally {
    document.querySelector("[data-until-sent]")?.remove();
    sending = false;
    composer.ariaBusy = null;
  }
}

composer.addEventListener("submit", (event) => {
  if (event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  if (event.submitter?.name !== "choice") send();
  else if (!pressedAgain) send("", event.submitter.value);
  text.focus();
});

// The second half of a double click would be told that the question is no longer open.
document.addEventListener("click", (event) => (pressedAgain = event.detail > 1));

byId("opener")?.addEventListener("submit", (event) => {
  event.preventDefault();
  text.focus();
  send(event.submitter.value);
});

byId("earlier")?.querySelector("a").addEventListener("click", async (event) => {
  event.preventDefault();
  const link = event.currentTarget;
  if (link.ariaDisabled) return;
  link.ariaDisabled = "true";
  await showEarlier(link.href).catch(() => location.assign(link.href));
  link.ariaDisabled = null;
});

text.addEventListener("keydown", (event) => {
  // While an input method is composing, Enter picks a word. Safari says so only by the key code.
  const composing = event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || event.shiftKey || composing) return;
  event.preventDefault();
  send();
});

stopper.addEventListener("submit", (event) => {
  event.preventDefault();
  text.focus();
  // The second half of a double click would stop the next message in the queue as well.
  byId("stop").disabled = true;
  setTimeout(() => (byId("stop").disabled = false), DOUBLE_CLICK_MS);
  post(stopper.action, new FormData(stopper)).catch((error) => showProblem(error.message));
});

text.setSelectionRange(text.value.length, text.value.length);
if (byId("chat").dataset.stream) listen();
