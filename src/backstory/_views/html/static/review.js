// The review page. Diffs and session cards are fetched as they come near the window, and edits when they are chosen.

import { Card } from "./card.js";
import { download } from "./download.js";
import { errorState, report, whileBusy } from "./notices.js";
import { light, watchSelection } from "./selection.js";
import { fragment, onNewToken } from "./server.js";

const stage = document.getElementById("stage");
const tools = document.getElementById("tools");
const scroller = document.scrollingElement;
const cards = new Map(); // by the element that each is drawn into
const firstPages = new Map(); // by file: the promise of its first drawing
let revision;

const rowsOf = (file, query) => fragment("review/diff", { query: { revision, file: file.dataset.file, ...query } });

function drawFile(file) {
  const rows = file.querySelector(".rows");
  if (rows && !firstPages.has(file)) {
    const drawing = rowsOf(file).then((fresh) => rows.replaceChildren(fresh));
    drawing.then(light, () => firstPages.delete(file));
    firstPages.set(file, drawing);
  }
  return firstPages.get(file);
}

async function drawLines(file, key) {
  await drawFile(file);
  if (!file.querySelector(`[data-cause="${key}"], [data-mover="${key}"]`) && file.querySelector(".rows > .cut")) {
    const cause = /^p\d/.test(key) ? { prompt: Number(key.slice(1)) - 1 } : { reason: key };
    file.querySelector(".rows").replaceChildren(await rowsOf(file, cause));
  }
  light();
}

async function drawMore(button) {
  const isEarlier = button.dataset.action === "earlier";
  const query = isEarlier ? { end: button.nextElementSibling.dataset.start } : { start: button.previousElementSibling.dataset.end };
  const fresh = await rowsOf(button.closest(".change"), query);
  fresh.querySelector(`[data-action="${isEarlier ? "later" : "earlier"}"]`)?.remove();
  button.replaceWith(fresh);
  light();
}

function cardIn(holder, { session, anchor }) {
  if (!cards.has(holder)) cards.set(holder, new Card(session, holder, scroller, anchor));
  return cards.get(holder);
}

async function drawEdit(cause, place) {
  const edit = cause.querySelector(".writing");
  if (!edit) return;
  const asked = location.hash;
  const fresh = await fragment("review/edit", { query: { revision, prompt: Number(cause.id.slice(1)) - 1, ...place } });
  if (asked === location.hash) edit.replaceChildren(fresh);
}

async function drawSession(session, ordinal = Number(session.dataset.first)) {
  const card = cardIn(session.querySelector(".holder"), session.dataset);
  await card.reach(ordinal);
  return card.turn(ordinal);
}

/** Cards link to their prompts as they do in the viewer. */
async function goToPrompt() {
  for (const edit of stage.querySelectorAll(".writing")) edit.replaceChildren();
  const address = new URLSearchParams(location.hash.slice(1));
  const session = [...stage.querySelectorAll(".session")].find((each) => each.dataset.session === address.get("session"));
  if (!session) return;
  session.open = true;
  const turn = await drawSession(session, Number(address.get("prompt")));
  for (const other of stage.querySelectorAll(".turn")) other.ariaCurrent = other === turn ? "true" : null;
  (turn ?? session).scrollIntoView();
}

// A closed one has no box, so it is fetched only once it is opened.
const nearWindow = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting && entry.target.parentElement.open)) {
      nearWindow.unobserve(target);
      const holder = target.parentElement;
      (holder.matches(".change") ? drawFile(holder) : drawSession(holder)).catch(report);
    }
  },
  { rootMargin: "800px" },
);

function watch(details) {
  const content = details.querySelector(":scope > :is(.rows, .holder):empty");
  if (!content || !details.open) return;
  nearWindow.unobserve(content);
  nearWindow.observe(content);
}

function start(overview) {
  stage.replaceChildren(overview);
  revision = stage.querySelector(".review").dataset.revision;
  document.title = `${stage.querySelector("h1").textContent} · backstory`;
  tools.hidden = false;
  stage.querySelectorAll(".change, .session").forEach(watch);
  addEventListener("hashchange", () => goToPrompt().catch(report));
  goToPrompt().catch(report);
  watchSelection({ drawEdit, drawLines }, report);
}

stage.addEventListener("toggle", ({ target }) => watch(target), { capture: true });
stage.addEventListener("click", ({ target }) => {
  if (target.matches(".rows > .cut") && !target.ariaBusy) whileBusy(target, () => drawMore(target)).catch(report);
});
tools.addEventListener("click", ({ target }) => {
  const format = target.closest("button")?.value;
  if (format) download("review/export", { revision, format }, `backstory-review.${format}`).catch(report);
});

fragment("review").then(start, (error) => {
  stage.replaceChildren(errorState(error, "There is no review to show"));
  onNewToken(() => location.reload());
});
