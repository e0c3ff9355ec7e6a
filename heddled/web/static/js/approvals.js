// The list of requests, live.

import { announce } from "./announce.js";
import { follow } from "./live.js";
import { reflectRequests } from "./requests.js";

const byId = (id) => document.getElementById(id);
const title = document.title;
const total = () => Number(byId("count").dataset.total);

let counted = total();

function reflectList() {
  // A request that ended while the stream was closed is only missing from this list.
  const open = byId("end").dataset.open.split(" ");
  for (const card of document.querySelectorAll("article.request")) {
    if (!open.includes(card.id)) card.remove();
  }
  reflectRequests();
  if (total() > counted) announce(byId("count").textContent);
  counted = total();
  document.title = counted ? `(${counted}) ${title}` : title;
}

/** A notice links to `#ID`, and that request may be on a later page, or decided by now. */
function findLinkedRequest() {
  const id = location.hash.slice(1);
  const asked = new URLSearchParams(location.search).get("request") === id;
  if (/^a_\w+$/.test(id) && !byId(id) && !asked) location.replace(`?request=${id}#${id}`);
}

addEventListener("hashchange", findLinkedRequest);
findLinkedRequest();
reflectList();
follow(byId("requests").dataset.stream, 0, {
  onChange: reflectList,
  onConnection: (connected) => (byId("offline").hidden = connected),
});
