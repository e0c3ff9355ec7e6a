// Decides requests without leaving the page. Without this script the same forms work.

import { labelApproveButtons } from "./corrections.js";
import { post } from "./post.js";

const STEADY_MS = 700;
const CHANGED = "Someone changed this request while you were looking. Look again.";

const openCards = () => [...document.querySelectorAll("article.request")];
const seenByCard = () => new Map(openCards().map((card) => [card.id, card.dataset.seen]));

let seen = seenByCard();
let sending = false;
let steadying;

function showProblem(id, message) {
  const problem = document.getElementById(`${id}-problem`);
  if (!problem) return;
  problem.querySelector("p").textContent = message;
  problem.hidden = false;
}

function hold(held) {
  for (const button of document.querySelectorAll("button[name=decision]")) {
    button.ariaDisabled = held ? "true" : null;
  }
}

/** When a card goes or changes, a click that was meant for it must not land on another. */
function holdUntilSteady() {
  hold(true);
  clearTimeout(steadying);
  steadying = setTimeout(() => hold(false), STEADY_MS);
}

/** To be called whenever cards may have been drawn again. */
export function reflectRequests() {
  const now = seenByCard();
  for (const [id, corrections] of seen) {
    if (now.get(id) === corrections) continue;
    if (now.has(id) && sending !== id) showProblem(id, CHANGED);
    holdUntilSteady();
  }
  seen = now;
  labelApproveButtons();
}

function showOutcome(id, html) {
  const parsed = Object.assign(document.createElement("template"), { innerHTML: html });
  const card = parsed.content.firstElementChild;
  document.getElementById(id)?.replaceWith(card);
  reflectRequests();
  holdUntilSteady();
  const problem = card.querySelector("[aria-invalid]") ?? card.querySelector("[role=alert]:not([hidden])");
  (problem ?? card).focus();
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!("decision" in form.dataset)) return;
  event.preventDefault();
  if (sending || submitter.ariaDisabled) return;
  const { id } = form.closest(".request");
  sending = id;
  hold(true);
  try {
    showOutcome(id, (await post(form.action, new FormData(form, submitter))).html);
  } catch (error) {
    showProblem(id, error.message);
    hold(false);
  } finally {
    sending = false;
  }
});
