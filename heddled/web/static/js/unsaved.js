// Has the browser ask before a page is left with changes in a form that were not saved.

// These save nothing, or hold one word at most.
const THROWAWAY = ".dialog form, [data-trial], [data-previews]:not([data-previews=live])";

const filledIn = (form) =>
  JSON.stringify([...new FormData(form)].map(([name, value]) => [name, value.name ?? value]));

const forms = [...document.querySelectorAll("main form[method=post]")].filter((form) => !form.matches(THROWAWAY));
// A save that was refused comes back with its changes already filled in.
const wasRefused = (form) => form.querySelector("[role=alert]:not([hidden])") && form.querySelector(".field__control");
const asSaved = new Map(forms.map((form) => [form, wasRefused(form) ? null : filledIn(form)]));
let submitted;

addEventListener("submit", (event) => {
  submitted = event.defaultPrevented ? null : event.target;
});

addEventListener("beforeunload", (event) => {
  const atRisk = forms.filter((form) => form.isConnected && form !== submitted);
  submitted = null;
  if (atRisk.some((form) => filledIn(form) !== asSaved.get(form))) event.preventDefault();
});
