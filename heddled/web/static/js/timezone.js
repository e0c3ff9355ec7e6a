// Tells the claim form which time zone the browser is in, and says so on the page.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;

if (zone) {
  document.querySelector("input[name=timezone]").value = zone;
  const note = document.getElementById("timezone-note");
  note.querySelector("span").textContent = zone.replaceAll("_", " ");
  note.hidden = false;
}
