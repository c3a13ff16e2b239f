// Showing words within what is drawn, without changing it.

const WORD = /[\p{L}\p{N}]+/gu;

/** Returns a range for each place within `root` where one of the phrases stands whole. */
export function occurrences(root, phrases) {
  const escaped = phrases.map((phrase) => phrase.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+"));
  const pattern = new RegExp(`(?<![a-z0-9])(?:${escaped.join("|")})(?![a-z0-9])`, "gi");
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const ranges = [];
  while (phrases.length && texts.nextNode()) {
    const { currentNode: text } = texts;
    if (text.parentElement.closest("time, .caused, .cut")) continue; // our own words
    const found = [...text.data.matchAll(pattern)].map(({ index, 0: words }) => rangeOf(text, index, words.length));
    // A link's label stands for its address, which is not drawn.
    const isInAddress = text.parentElement.closest(".prose [title]")?.title.match(pattern);
    for (const range of isInAddress && !found.length ? [rangeOf(text, 0, text.length)] : found) ranges.push(range);
  }
  return ranges;
}

function rangeOf(text, start, length) {
  const range = new Range();
  range.setStart(text, start);
  range.setEnd(text, start + length);
  return range;
}

/** Returns the phrases' places, or else their single words': a path is drawn shortened, and Markdown splits a phrase. */
export function closestOccurrences(root, phrases) {
  const whole = occurrences(root, phrases);
  return whole.length ? whole : occurrences(root, phrases.join(" ").match(WORD) ?? []);
}

export function highlight(ranges) {
  CSS.highlights?.set("match", ranges.reduce((all, range) => all.add(range), new Highlight()));
}

/** Scrolls the range's own box, and then `scroller`, unless it is well in view already. */
export function scrollToRange(range, scroller) {
  for (const box of [range.startContainer.parentElement.closest("pre"), scroller].filter(Boolean)) {
    const down = range.getBoundingClientRect().top - box.getBoundingClientRect().top;
    if (down < box.clientHeight * 0.1 || down > box.clientHeight * 0.6) box.scrollTop += down - box.clientHeight / 3;
  }
}
