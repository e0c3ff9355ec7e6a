// Jarvis's screen. Without this script the same links and forms work, one page load at a time.

import "./copy.js";
import "./jarvis-layout.js";
import "./jarvis-workbench.js";
import { announce } from "./announce.js";
import { refresh, wanted } from "./jarvis-beside.js";
import { sendInPlace } from "./jarvis-forms.js";

const count = (selector) => document.querySelectorAll(selector).length;
const stepsOver = () => [".deed[data-over]", "[data-state=done]", "[data-waits]"].map(count).join();
let seen = stepsOver();

document.addEventListener("conversation-begun", ({ detail: id }) => {
  wanted.conversation = id;
  refresh();
});

document.addEventListener("conversation-changed", () => {
  if (seen !== stepsOver()) refresh();
  seen = stepsOver();
});

const budget = document.getElementById("this-conversation");
sendInPlace(budget, ({ said }) => {
  budget.hidePopover();
  announce(said);
  refresh();
});

const filter = document.getElementById("filter");
filter.addEventListener("submit", (event) => event.preventDefault());
filter.addEventListener("input", () => {
  wanted.q = filter.elements.q.value.trim();
  document.dispatchEvent(new CustomEvent("filter-changed", { detail: wanted.q }));
  refresh();
});

for (const idea of document.querySelectorAll("[data-idea]")) {
  idea.addEventListener("click", (event) => {
    event.preventDefault();
    const { text } = document.getElementById("composer").elements;
    text.value = idea.dataset.idea;
    text.focus();
  });
}
