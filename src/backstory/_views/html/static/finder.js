// The rail's form. Each of its named controls is a parameter of the address and of the rail's request, so a new
// filter needs no script.

import { amend } from "./address.js";

export const form = document.getElementById("finder");
export const box = form.elements.q;
const controls = [...form.elements].filter((control) => control.name);

export const chosen = () => Object.fromEntries(controls.map(({ name, value }) => [name, value]));

/** Sets these controls, and writes all of them into the address. */
export function choose(values = {}) {
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  amend({ query: chosen() });
}

export const noFilters = () => Object.fromEntries([...form.querySelectorAll("select")].map(({ name }) => [name, ""]));

/** Sets the controls from the address. */
export function fillForm() {
  const query = new URLSearchParams(location.search);
  for (const control of controls) {
    const value = query.get(control.name) ?? "";
    if (control.options && ![...control.options].some((option) => option.value === value)) control.add(new Option(value, value));
    control.value = value;
  }
}

/** Takes each filter's values and labels, by its name. A choice that is no longer among them is dropped. */
export function offer(filters) {
  for (const [name, options] of Object.entries(filters)) {
    const select = form.elements[name];
    const [any, ...listed] = select.options;
    const { value } = select;
    // Replacing the options would close the list, if the reader has it open.
    if (JSON.stringify(listed.map((option) => [option.value, option.textContent])) === JSON.stringify(options)) continue;
    select.replaceChildren(any, ...options.map(([value, label]) => new Option(label, value)));
    select.value = value;
    if (select.selectedIndex < 0) choose({ [name]: "" });
  }
}

if (box.value) amend({ query: { q: box.value } }); // typed before this script ran
