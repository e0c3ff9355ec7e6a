// Refuses files that are too large before they are sent, and not after a long wait.

const input = document.querySelector("[data-most-bytes]");

input?.addEventListener("change", () => {
  const most = Number(input.dataset.mostBytes);
  const size = [...input.files].reduce((sum, file) => sum + file.size, 0);
  input.setCustomValidity(size > most ? `That is more than ${most / 1e6} MB.` : "");
  input.reportValidity();
});
