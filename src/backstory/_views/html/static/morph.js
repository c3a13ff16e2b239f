// Makes what is on the page match a new drawing, and touches as little as it can: what the reader has opened,
// lifted, selected or scrolled stays so.
//
// An element with the same `data-etag` as before has not changed, and the server may have sent it empty.
// One with the same `data-key` is the same thing, changed. The rest are paired by their order.

const READERS_OWN = new Set(["open", "aria-current", "aria-busy", "data-lifted"]);

export function morphChildren(old, fresh) {
  const waiting = new Map();
  for (const node of old.childNodes) {
    for (const name of names(node)) (waiting.get(name) ?? waiting.set(name, []).get(name)).push(node);
  }
  const kept = new Set();
  const take = (name) => {
    const nodes = waiting.get(name) ?? [];
    while (kept.has(nodes[0])) nodes.shift();
    if (nodes[0]) kept.add(nodes[0]);
    return nodes[0];
  };
  const drawn = [...fresh.childNodes];
  const unchanged = drawn.map((node) => take(etagOf(node)));
  const wanted = drawn.map((node, index) => {
    const match = unchanged[index] ?? take(keyOf(node));
    if (unchanged[index]) Object.assign(match.dataset, node.dataset);
    else if (match) morph(match, node);
    return match ?? node;
  });
  for (const node of [...old.childNodes]) if (!kept.has(node)) node.remove();
  let next = old.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else old.insertBefore(node, next);
  }
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (READERS_OWN.has(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (!old.dataset.lifted) morphChildren(old, fresh); // the new drawing has less of a lifted text than the page
}

const etagOf = (node) => node.dataset?.etag && `etag ${node.dataset.etag}`;
const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;
const names = (node) => [etagOf(node), keyOf(node)].filter(Boolean);

/** Returns the landmarks at the top of the view: the innermost first, and then those that hold it. */
export function landmarksAtTop(scroller, selector) {
  const top = Math.max(scroller.getBoundingClientRect().top, 0);
  const found = [];
  for (const element of scroller.scrollTop ? scroller.querySelectorAll(selector) : []) {
    if (found.length && !found[0].contains(element)) break;
    if (element.getBoundingClientRect().bottom > top && element.checkVisibility()) found.unshift(element);
  }
  return found;
}

/** Runs `change`, and scrolls so that what the reader was looking at stays where it was. */
export function keepingPlace(scroller, selector, change) {
  const anchors = landmarksAtTop(scroller, selector).map((element) => ({ element, was: element.getBoundingClientRect().top }));
  change();
  const anchor = anchors.find(({ element }) => element.checkVisibility());
  if (anchor) scroller.scrollTop += anchor.element.getBoundingClientRect().top - anchor.was;
}
