// The export dialog.

import { download } from "./download.js";
import { report } from "./notices.js";

const dialog = document.getElementById("exporter");
const form = dialog.querySelector("form");
const { first, last, full } = form.elements;

export function offerExport(card) {
  form.reset();
  first.max = last.max = last.placeholder = card.range.total;
  last.min = 1;
  form.onsubmit = ({ submitter }) => {
    if (submitter.value) save(card.id, submitter.value).catch(report);
  };
  dialog.showModal();
}

function save(id, format) {
  const name = `backstory-${id.replace(/\W/g, "").slice(0, 12)}.${format}`;
  const number = (input) => input.valueAsNumber || ""; // "02" and "2.0" are numbers to the form, but not to the server
  return download("export", { id, format, first: number(first), last: number(last), full: full.checked }, name);
}

first.addEventListener("input", () => (last.min = first.value || 1));
