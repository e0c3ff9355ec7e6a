// Sends a form without leaving the page.

const PATIENCE_MS = 20_000;
const PATIENCE_WITH_FILES_MS = 300_000;
const TOO_LARGE_FOR_PROXY =
  "That is more than the proxy in front of Heddled lets through. " +
  "Ask whoever runs it to raise its limit (in nginx, client_max_body_size).";

/** Resolves to the server's answer, or throws an error whose message can be shown as it is. */
export async function post(address, fields, patienceMs = PATIENCE_MS) {
  const hasFiles = [...fields.values()].some((value) => value instanceof File);
  let response;
  try {
    response = await fetch(address, {
      method: "POST",
      headers: { "X-CSRF-Token": fields.get("csrf") },
      body: hasFiles ? fields : new URLSearchParams(fields),
      signal: AbortSignal.timeout(hasFiles ? PATIENCE_WITH_FILES_MS : patienceMs),
    });
  } catch {
    throw new Error("Heddled could not be reached. Check your connection, then try again.");
  }
  if (response.status === 401) throw new Error("You are signed out. Reload the page to sign in.");
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  if (response.status === 413 && !answer) throw new Error(TOO_LARGE_FOR_PROXY);
  throw new Error(answer?.error ?? `Heddled did not answer properly (status ${response.status}).`);
}
