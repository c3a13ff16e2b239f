// The export dialog.

import { download, downloadPack } from "./download.js";
import { report } from "./notices.js";

const dialog = document.getElementById("exporter");
const form = dialog.querySelector("form");
const { first, last, full } = form.elements;
const pack = form.querySelector("[value=pack]");

export function offerExport(card) {
  form.reset();
  first.max = last.max = last.placeholder = card.range.total;
  last.min = 1;
  pack.disabled = false;
  form.onsubmit = ({ submitter }) => {
    if (submitter.value) save(card.id, submitter.value).catch(report);
  };
  dialog.showModal();
}

function save(id, format) {
  const name = `backstory-${id.replace(/\W/g, "").slice(0, 12)}.${format}`;
  if (format === "pack") return downloadPack("pack", { id }, name);
  const number = (input) => input.valueAsNumber || ""; // "02" and "2.0" are numbers to the form, but not to the server
  return download("export", { id, format, first: number(first), last: number(last), full: full.checked }, name);
}

first.addEventListener("input", () => (last.min = first.value || 1));
// A pack holds the whole session, which is more than whoever picks some prompts means to share.
form.addEventListener("input", () => (pack.disabled = Boolean(first.value || last.value)));
