// The reader's place on a review. It is an element and its distance from the window's top, never a scroll position,
// since whatever loads above would change that.

import { amend } from "./address.js";
import { landmarksAtTop } from "./morph.js";

const SETTLE_MILLISECONDS = 200;
let held; // what was last scrolled to
let settling;

const topOf = (element) => element.getBoundingClientRect().top;

/** A removed line has minus its old number. */
export const lineOf = (row) => Number(row.dataset.line) * (row.parentElement.matches(".gone") ? -1 : 1);
export const rowAt = (line) => `.hunk > ${line < 0 ? ".gone" : ":not(.gone)"} > [data-line="${Math.abs(line)}"]`;
export const idOf = (element) => element.id || `${element.closest(".change").id}-L${lineOf(element)}`;

/** Whether some of it is clear of the bars at the top. */
export function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 100 && top < innerHeight - 20 && element.checkVisibility();
}

export function goTo(element, block) {
  element.closest(".session")?.toggleAttribute("open", true);
  for (const turn of document.querySelectorAll(".turn")) turn.ariaCurrent = turn === element ? "true" : null;
  element.scrollIntoView({ block });
  held = element;
}

/** Runs `change`, and keeps what was last scrolled to where it is. The browser would keep whatever is topmost. */
export function holdingPlace(change) {
  const was = held && isInView(held) ? topOf(held) : undefined;
  change();
  if (was !== undefined && held.isConnected) scrollBy(0, topOf(held) - was);
}

export function savePlace() {
  clearTimeout(settling);
  const [element] = landmarksAtTop(document.scrollingElement, ".change, .rows [data-line], .commits, .session, .turn");
  amend({ state: { place: { id: element ? idOf(element) : "", top: element && topOf(element) } } });
}

export function restorePlace({ top }, element) {
  scrollTo(0, element ? scrollY + topOf(element) - top : 0);
  held = element;
}

export function watchPlace() {
  addEventListener("beforeunload", savePlace);
  addEventListener("scroll", () => {
    clearTimeout(settling);
    settling = setTimeout(savePlace, SETTLE_MILLISECONDS);
  });
}
