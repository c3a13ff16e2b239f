// A review's list of files. The filter is kept in the address, and which files are closed in the history entry.

import { amend, remembered } from "./address.js";

const changes = () => [...document.querySelectorAll(".change")];
const isAnyOpen = () => document.querySelector(".change[open]:not([hidden])") !== null;
const labelButton = () => (document.getElementById("collapse").textContent = isAnyOpen() ? "Collapse all" : "Expand all");

/** Shows the files whose paths hold every word, in any case. */
export function filterFiles(text) {
  const words = text.toLowerCase().split(/\s+/);
  const entries = [...document.querySelectorAll(".files li")];
  const files = changes();
  for (const [place, entry] of entries.entries()) {
    const path = entry.querySelector("a").textContent.toLowerCase();
    entry.hidden = files[place].hidden = !words.every((word) => path.includes(word));
  }
  const shown = entries.filter((entry) => !entry.hidden).length;
  document.querySelector(".files output").value = text ? `${shown.toLocaleString("en")} of ` : "";
  document.getElementById("file-filter").value = text;
  labelButton();
  amend({ query: { files: text } });
}

const followAddress = () => filterFiles(new URLSearchParams(location.search).get("files") ?? "");

export function openFile(file) {
  if (file.hidden) filterFiles("");
  file.open = true;
}

export function watchFiles() {
  const filter = document.getElementById("file-filter");
  if (!filter) return;
  const closed = remembered().closed && new Set(remembered().closed);
  for (const file of closed ? changes() : []) file.open = !closed.has(file.id);
  followAddress();
  addEventListener("popstate", followAddress);
  filter.oninput = () => {
    document.querySelector(".files details").open = true;
    filterFiles(filter.value);
  };
  document.getElementById("collapse").onclick = () => {
    const open = !isAnyOpen();
    for (const file of changes()) file.open = file.hidden ? file.open : open;
  };
  document.querySelector(".changes").addEventListener("toggle", labelButton, { capture: true });
  addEventListener("beforeunload", () => amend({ state: { closed: changes().flatMap((file) => (file.open ? [] : file.id)) } }));
}
