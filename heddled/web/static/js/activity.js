// A conversation's page: it follows live, and Every step answers to j, k and Enter.

import "./activity-steps.js";
import { announce } from "./announce.js";
import { follow } from "./live.js";

const NEAR_THE_END_PX = 120;
const DOUBLE_CLICK_MS = 2000;

const { stream, after, tab } = document.querySelector("[data-stream]").dataset;
const root = document.documentElement;
const state = () => document.getElementById("state").textContent;

let announced = state();
let following = false;

// Only someone who has scrolled to the end is kept there.
addEventListener("scroll", () => {
  following = scrollY > 0 && root.scrollHeight - scrollY - innerHeight < NEAR_THE_END_PX;
});

follow(stream, after, {
  onConnection: (isUp) => (document.getElementById("offline").hidden = isUp),
  onChange() {
    if (following) scrollTo(0, root.scrollHeight);
    if (state() !== announced) announce((announced = state()));
  },
});

// A form comes back to the tab that it was sent from, and a double click sends it once.
document.addEventListener("formdata", ({ formData }) => formData.set("tab", tab));
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  const last = sentAt.get(event.target) ?? -Infinity;
  if (event.timeStamp - last < DOUBLE_CLICK_MS) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});
