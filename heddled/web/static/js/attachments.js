// The files that go with the next message: chosen, dropped or pasted, and listed until it is sent.

const MOST_FILES = 10;
const MOST_BYTES = 9_900_000; // of a request's 10 MB, the rest is for the words

/** `refuse` is given a sentence, or "" once all is well again. */
export function attachments(composer, refuse) {
  const input = composer.querySelector("input[type=file]");
  const list = document.getElementById("attached");
  const template = document.getElementById("attached-file").content.firstElementChild;
  let files = [];

  function keep(wanted) {
    files = wanted;
    list.replaceChildren(...files.map(listed));
  }

  function listed(file) {
    const item = template.cloneNode(true);
    const remove = item.querySelector("button");
    item.querySelector("[data-name]").textContent = file.name;
    remove.ariaLabel = `Remove ${file.name}`;
    remove.addEventListener("click", () => {
      drop([file]);
      composer.elements.text.focus();
    });
    return item;
  }

  function add(more) {
    const all = [...files, ...more];
    const size = all.reduce((sum, file) => sum + file.size, 0);
    if (all.length > MOST_FILES) return refuse(`A message takes at most ${MOST_FILES} files.`);
    if (size > MOST_BYTES) return refuse("A message takes at most 10 MB of files.");
    refuse("");
    keep(all);
  }

  const drop = (gone) => keep(files.filter((file) => !gone.includes(file)));

  function take(event, transfer) {
    if (!transfer.files.length) return;
    event.preventDefault();
    add(transfer.files);
  }

  input.addEventListener("change", () => {
    add(input.files);
    input.value = "";
    composer.elements.text.focus();
  });
  document.addEventListener("dragover", (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
  document.addEventListener("drop", (event) => take(event, event.dataTransfer));
  composer.addEventListener("paste", (event) => {
    // Cells copied from a spreadsheet come as text and as a picture, and the text is meant.
    if (!event.clipboardData.getData("text/plain")) take(event, event.clipboardData);
  });

  return { chosen: () => files, drop };
}
