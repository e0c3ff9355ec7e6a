// Keeps a page up to date from a stream of HTML fragments that the server has drawn.
//
// A fragment replaces the element with its id, or else joins the one that its `data-into` names.
// Applying one twice changes nothing, which is why a reconnection can never double anything.

import { replaceKeepingWork } from "./fields.js";

const NEAR_THE_END_PX = 48;
const REOPEN_MS = 3000;

const panes = [...document.querySelectorAll("[data-follows]")];

const isAtEnd = (pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight < NEAR_THE_END_PX;
const toEnd = (pane) => (pane.scrollTop = pane.scrollHeight);

/** Runs `change`, keeping each `[data-follows]` pane at its end unless the reader has left it. */
function keepingPlace(change) {
  const following = panes.filter(isAtEnd);
  change();
  following.forEach(toEnd);
}

/** The same when a pane changes size: a keyboard opens, the message box grows, a sheet appears. */
function keepPlaceOnResize(pane) {
  let following = true;
  pane.addEventListener("scroll", () => (following = isAtEnd(pane)));
  new ResizeObserver(() => following && toEnd(pane)).observe(pane);
}

export function showNewest() {
  panes.forEach(toEnd);
}

export function apply(html) {
  const parsed = Object.assign(document.createElement("template"), { innerHTML: html });
  for (const fragment of [...parsed.content.children]) {
    const present = document.getElementById(fragment.id);
    if (!present) document.getElementById(fragment.dataset.into)?.append(fragment);
    else if ("final" in present.dataset || present.isEqualNode(fragment)) continue;
    else replaceKeepingWork(present, fragment);
  }
}

/** Follows the stream at `address` from the event after `after`, for as long as the page is seen. */
export function follow(address, after, { onChange, onConnection }) {
  let source;
  let reopening;

  function close() {
    clearTimeout(reopening);
    source?.close();
  }

  function open() {
    close();
    source = new EventSource(`${address}${address.includes("?") ? "&" : "?"}after=${after}`);
    source.onopen = () => onConnection(true);
    source.onmessage = ({ data, lastEventId }) => {
      after = lastEventId || after;
      keepingPlace(() => {
        apply(data);
        onChange();
      });
    };
    source.onerror = () => {
      onConnection(false);
      // The browser retries a lost connection itself, but gives up on a proxy's error page.
      if (source.readyState === EventSource.CLOSED) reopening = setTimeout(open, REOPEN_MS);
    };
  }

  panes.forEach(keepPlaceOnResize);
  // A browser allows six connections to a host; tabs in the background must not hold them all.
  document.addEventListener("visibilitychange", () => (document.hidden ? close() : open()));
  if (!document.hidden) open();
}
