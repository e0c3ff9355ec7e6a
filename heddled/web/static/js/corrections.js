// Makes a card's Approve button say when it would approve other values than the card shows.

import { isEdited } from "./fields.js";

export function labelApproveButtons() {
  for (const button of document.querySelectorAll("[data-decision] button[value=approved]")) {
    const corrected = [...button.form.querySelectorAll("[name^=input-]")].some(isEdited);
    button.querySelector("span").textContent = corrected ? "Approve changes" : "Approve";
  }
}

document.addEventListener("input", labelApproveButtons);
labelApproveButtons();
