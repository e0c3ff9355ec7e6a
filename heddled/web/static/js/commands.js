// Offers an assistant's commands while a message is only a slash and the start of a name.
const list = document.getElementById("commands");
const opener = document.getElementById("show-commands");
const form = list.closest("form");
const text = form.elements.text;
const options = [...list.children];
const COMMAND = /^\s*\/([\w:-]*)(\s+|$)/;

const offered = () => options.filter((option) => !option.hidden);
const chosen = () => options.find((option) => option.ariaSelected === "true");

function choose(one) {
  for (const option of options) option.ariaSelected = String(option === one);
  if (one) text.setAttribute("aria-activedescendant", one.id);
  else text.removeAttribute("aria-activedescendant");
  one?.scrollIntoView({ block: "nearest" });
}

// `part` is what a name must hold, or null to offer nothing.
function offer(part) {
  for (const option of options) option.hidden = part === null || !option.dataset.name.includes(part);
  list.hidden = !offered().length;
  opener.ariaExpanded = String(!list.hidden);
  choose(offered().find((option) => option.dataset.name === part) ?? offered()[0]);
}

function take(option) {
  text.value = `/${option.dataset.name} ${text.value.replace(COMMAND, "")}`;
  text.dispatchEvent(new Event("input", { bubbles: true }));
  text.focus();
}

text.setAttribute("aria-controls", list.id);
text.setAttribute("aria-autocomplete", "list");

text.addEventListener("input", () => {
  const typed = COMMAND.exec(text.value);
  offer(typed && !typed[2] ? typed[1].toLowerCase().replace(/[_:]/g, "-") : null);
});

// Captured, so that Enter picks a command before it can send half of one.
form.addEventListener("keydown", (event) => {
  if (list.hidden || event.target !== text || event.isComposing || event.shiftKey) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && text.value === `/${chosen().dataset.name}`) return offer(null);
  if (step) choose(offered().at((offered().indexOf(chosen()) + step) % offered().length));
  else if (event.key === "Enter" || event.key === "Tab") take(chosen());
  else if (event.key === "Escape") offer(null);
  else return;
  event.preventDefault();
  event.stopPropagation();
}, true);

opener.addEventListener("click", () => {
  offer(list.hidden ? "" : null);
  text.focus();
});

document.addEventListener("click", (event) => {
  const option = options.find((each) => each.contains(event.target));
  if (option) take(option);
  else if (event.target !== opener && event.target !== text) offer(null);
});
