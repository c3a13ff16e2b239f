// The address says what the viewer shows, so that a reload, Back and a bookmark all bring it back:
//
//     /?q=rounding&agent=codex#session=3f2a&prompt=7&find=rounding&at=12
//
// The rail's search and filters are in the query, which every `#` link keeps. After the `#` come the session, the
// chosen prompt, the words to show in it, and the prompt that the reader has scrolled on to.
// What is too fine for an address, such as the open panels, is in the history entry's state.

history.scrollRestoration = "manual";

export function wanted() {
  const hash = new URLSearchParams(location.hash.slice(1));
  const ordinal = (name) => (/^\d{1,9}$/.test(hash.get(name)) ? Number(hash.get(name)) : undefined);
  return { session: hash.get("session") ?? "", prompt: ordinal("prompt"), at: ordinal("at"), words: hash.getAll("find") };
}

export const remembered = () => history.state ?? {};

/** Changes these parts of the present entry. An empty value leaves the address. */
export function amend({ query = {}, hash = {}, state = {} }) {
  const address = new URL(location);
  address.search = amended(address.search, query);
  if (Object.keys(hash).length) address.hash = amended(address.hash, hash);
  const entry = { ...remembered(), ...state };
  // Safari refuses a page that rewrites its entry too often.
  if (address.href === location.href && JSON.stringify(entry) === JSON.stringify(remembered())) return;
  history.replaceState(entry, "", address);
}

function amended(part, changes) {
  const values = new URLSearchParams(part.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) values.set(name, value);
    else values.delete(name);
  }
  return values;
}

/** Calls `leave` before a `#` link is followed, and `arrive` after that and after every move through the history. */
export function watchAddress({ leave, arrive }) {
  addEventListener("popstate", () => arrive());
  addEventListener("click", (event) => {
    const href = event.target.closest('a[href^="#"]')?.getAttribute("href");
    if (!href || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    leave();
    history[href === location.hash ? "replaceState" : "pushState"](null, "", href);
    arrive();
  });
}
