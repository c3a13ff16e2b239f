// The served review page. Diffs, session cards and the batches of its long lists are fetched as they come near the
// window or are chosen. `?range=` says what is reviewed, and `?revision=` which state of it the `#` speaks of.

import { amend } from "./address.js";
import { Card } from "./card.js";
import { download, downloadPack } from "./download.js";
import { watchFiles } from "./files.js";
import { errorState, report, toast, whileBusy } from "./notices.js";
import { holdingPlace, lineOf, watchPlace } from "./place.js";
import { light, watchSelection } from "./selection.js";
import { fragment, onNewToken } from "./server.js";

const ROW_REM = 1.25;
const THIS_BRANCH = "--"; // no range and no paths; with no `?range=` at all, the command says what is reviewed
const [stage, tools, chooser] = ["stage", "tools", "chooser"].map((id) => document.getElementById(id));
const asked = (name) => new URLSearchParams(location.search).get(name) ?? "";
const cards = new Map(); // by the session that each is drawn into
const loading = new Map(); // by file or batch: the promise of its first drawing
let revision;

const part = (name, query) => fragment(`review/${name}`, { query: { revision, ...query } });
const causeQuery = (key) => (/^p\d/.test(key) ? { prompt: key.slice(1) - 1 } : { reason: key });

function draw(change) {
  holdingPlace(change);
  light();
}

function once(element, load) {
  if (!loading.has(element)) {
    loading.set(element, load());
    loading.get(element).catch(() => loading.delete(element));
  }
  return loading.get(element);
}

async function drawRows(file, query) {
  const rows = file.querySelector(".rows");
  const fresh = await part("diff", { file: file.dataset.file, ...query });
  draw(() => {
    rows.replaceChildren(fresh);
    rows.style.height = "";
  });
}

async function drawMore(button) {
  const isEarlier = button.dataset.action === "earlier";
  const query = isEarlier ? { end: button.nextElementSibling.dataset.start } : { start: button.previousElementSibling.dataset.end };
  const fresh = await part("diff", { file: button.closest(".change").dataset.file, ...query });
  fresh.querySelector(`[data-action="${isEarlier ? "later" : "earlier"}"]`)?.remove();
  const page = fresh.querySelector(".page");
  draw(() => button.replaceWith(fresh));
  page.focus({ preventScroll: true });
}

const drawFile = (file) => once(file, () => drawRows(file));

const drawBatch = (batch) =>
  once(batch, async () => {
    const fresh = await part("batch", { part: batch.dataset.part, start: batch.dataset.start });
    draw(() => batch.replaceWith(fresh));
  });

/** Without an `ordinal`, a card that a link has opened stays at that link's prompt. */
async function drawSession(session, ordinal = cards.has(session) ? 0 : Number(session.dataset.first)) {
  const holder = session.querySelector(".holder");
  if (!cards.has(session)) cards.set(session, new Card(session.dataset.session, holder, document.scrollingElement, `${session.id}-t`));
  session.open = true;
  await cards.get(session).reach(ordinal);
  return cards.get(session).turn(ordinal) ?? session;
}

const loaders = {
  onError: report,

  /** Draws a file, and if `selector` finds nothing there, the page of it that holds a cause's lines or one line. */
  async lines(file, selector, { cause, line }) {
    if (!file.querySelector(".rows")) return;
    await drawFile(file);
    if (!file.querySelector(selector) && file.querySelector(".rows > .cut")) await drawRows(file, cause ? causeQuery(cause) : { line });
  },

  async edit(cause, row) {
    const query = { step: row.parentElement.dataset.step, file: row.closest(".change").dataset.file, line: lineOf(row) };
    const fresh = await part("edit", { ...causeQuery(cause.id), ...query });
    const writing = cause.querySelector(".writing");
    if (row.matches(".chosen")) writing.replaceChildren(fresh);
    return writing;
  },

  /** Draws a prompt of the list, or one of a session's card. A card's own links name it as in the viewer. */
  async element(id) {
    const [, prompt] = id.match(/^p(\d+)$/) ?? [];
    const batch = [...stage.querySelectorAll(".causes .batch")].find(({ dataset }) => prompt - dataset.start > 0 && prompt - dataset.end <= 0);
    if (batch) await drawBatch(batch);
    const [, anchor, ordinal] = id.match(/^(s\d+)-t(\d+)$/) ?? [];
    const link = new URLSearchParams(id);
    const session = [...stage.querySelectorAll(".session")].find((each) => each.id === anchor || each.dataset.session === link.get("session"));
    return session && drawSession(session, Number(ordinal ?? link.get("prompt")));
  },
};

function drawNear(entries, observer) {
  for (const { target } of entries.filter((entry) => entry.isIntersecting && entry.target.checkVisibility())) {
    observer.unobserve(target);
    const holder = target.parentElement;
    const drawing = target.matches(".batch") ? drawBatch(target) : holder.matches(".change") ? drawFile(holder) : drawSession(holder);
    drawing.catch(report);
  }
}

const nearWindow = new IntersectionObserver(drawNear, { rootMargin: "800px" });

/** What is closed is fetched only once it is opened. */
function watch(details) {
  const content = details.querySelector(":scope > :is(.rows, .holder):empty");
  if (!content) return;
  if (content.dataset.rows) content.style.height = `${content.dataset.rows * ROW_REM}rem`;
  nearWindow.unobserve(content);
  if (details.open) nearWindow.observe(content);
}

/** Places hold for one revision. In another they would name other prompts and other lines. */
function settleAddress() {
  if (asked("revision") && asked("revision") !== revision) {
    if (location.hash && location.hash !== "#none") toast("The review has changed, so nothing is chosen.");
    history.replaceState(null, "", location.pathname + location.search);
  }
  amend({ query: { revision } });
}

function start(overview) {
  stage.replaceChildren(overview);
  revision = stage.querySelector(".review").dataset.revision;
  document.title = `${stage.querySelector("h1").textContent} · backstory`;
  tools.hidden = false;
  settleAddress();
  addEventListener("popstate", settleAddress);
  watchFiles();
  stage.querySelectorAll(".change, .session").forEach(watch);
  const nearList = new IntersectionObserver(drawNear, { root: stage.querySelector(".causes"), rootMargin: "800px" });
  for (const batch of stage.querySelectorAll(".batch")) (batch.closest(".causes") ? nearList : nearWindow).observe(batch);
  watchSelection(loaders);
  watchPlace();
}

function chooseRange(event) {
  event.preventDefault();
  const address = new URL(location);
  for (const name of ["revision", "files"]) address.searchParams.delete(name);
  address.searchParams.set("range", event.submitter?.value || chooser.elements.range.value.trim() || THIS_BRANCH);
  location.assign(address.pathname + address.search);
}

stage.addEventListener("toggle", ({ target }) => watch(target), { capture: true });
stage.addEventListener("click", ({ target }) => {
  if (target.matches(".rows > .cut") && !target.ariaBusy) whileBusy(target, () => drawMore(target)).catch(report);
});
tools.addEventListener("click", ({ target }) => {
  const format = target.closest("button")?.value;
  if (format === "pack") downloadPack("review/pack", { revision }, "backstory-review.pack").catch(report);
  else if (format) download("review/export", { revision, format }, `backstory-review.${format}`).catch(report);
});
if (chooser) {
  chooser.onsubmit = chooseRange;
  chooser.elements.range.value = asked("range") === THIS_BRANCH ? "" : asked("range");
}

fragment("review", { query: { range: stage.dataset.review ?? asked("range") } }).then(start, (error) => {
  stage.replaceChildren(errorState(error, "There is no review to show"));
  onNewToken(() => location.reload());
});
