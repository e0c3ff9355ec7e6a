// Redraws a run of tests, or a comparison of models, until it is over.

import { announce } from "./announce.js";
import { replaceKeepingWork } from "./fields.js";

const progress = () => document.getElementById("progress");

function watch(address) {
  const source = new EventSource(address);
  source.onmessage = ({ data }) => {
    const parsed = Object.assign(document.createElement("template"), { innerHTML: data });
    replaceKeepingWork(progress(), parsed.content.firstElementChild);
    if (progress().dataset.stream) return;
    source.close();
    announce(progress().querySelector("[data-standing]").textContent);
  };
}

if (progress().dataset.stream) watch(progress().dataset.stream);
