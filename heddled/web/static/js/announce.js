// Says something to a screen reader without showing it.

const region = Object.assign(document.createElement("p"), { className: "unseen" });
region.setAttribute("role", "status");
document.querySelector("main").append(region);

export function announce(words) {
  region.textContent = words;
}
