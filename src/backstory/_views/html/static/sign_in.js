// Signing in, and coming back to the page that was asked for. Only the browser knows that page's fragment.
//
// A link is spent by a click and not on arrival, since some mail scanners run a page's scripts.

import { sentence, whileBusy } from "./notices.js";
import { request } from "./server.js";

const REMEMBERED_MILLISECONDS = 24 * 60 * 60 * 1000;
const byId = (id) => document.getElementById(id);
const isStandIn = location.pathname !== "/sign-in";
let code = "";

/** A link is usually opened in another tab, so the page is kept where all tabs can read it. */
function wantedPage() {
  if (isStandIn) return location.pathname + location.search + location.hash;
  try {
    const { page, at } = JSON.parse(localStorage.wanted);
    return Date.now() - at < REMEMBERED_MILLISECONDS ? page : "/";
  } catch {
    return "/";
  }
}

function readAddress() {
  if (isStandIn) {
    try {
      localStorage.wanted = JSON.stringify({ page: wantedPage(), at: Date.now() });
    } catch {} // where storage is blocked, a link leads to the first page
  } else {
    code = location.hash.slice(1);
  }
  if (byId("provider")) byId("provider").search = new URLSearchParams({ next: wantedPage() });
  byId("with-link").hidden = !code;
  byId("without-link").hidden = Boolean(code);
  byId("refusal").hidden = true;
}

async function useLink() {
  try {
    await request("sign-in", { body: { code } });
  } catch (error) {
    if (error.status === 401) {
      history.replaceState(null, "", location.pathname);
      readAddress();
    }
    Object.assign(byId("refusal"), { textContent: sentence(error.message), hidden: false });
    return;
  }
  const page = wantedPage();
  try {
    delete localStorage.wanted;
  } catch {}
  location.replace(location.origin + page);
}

byId("use-link").addEventListener("click", ({ target }) => target.ariaBusy || whileBusy(target, useLink));
addEventListener("hashchange", readAddress);
readAddress();
