// What Try it adds to a conversation: requests to decide, each step's JSON, links that need its id.

import { reflectRequests } from "./requests.js";

document.addEventListener("conversation-changed", reflectRequests);

document.addEventListener("conversation-begun", ({ detail: id }) => {
  const link = document.getElementById("in-activity");
  link.href += `/${id}`;
  link.hidden = false;
  const saving = document.getElementById("saving");
  saving.querySelector("[name=conversation]").value = id;
  saving.hidden = false;
});

/** When the JSON cannot be had, the link to it stays. */
async function loadJson({ target }) {
  const link = target.querySelector("pre > a");
  const response = link && (await fetch(link.href).catch(() => null));
  if (response?.ok && !response.redirected) link.replaceWith(await response.text());
}

document.getElementById("account").addEventListener("toggle", loadJson, { capture: true });
