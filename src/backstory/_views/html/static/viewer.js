// The viewer's page: the address says what is open, and everything else follows from it.

import { amend, remembered, wanted, watchAddress } from "./address.js";
import { Card } from "./card.js";
import { isDrawerOpen, setDrawer } from "./drawer.js";
import { offerExport } from "./export.js";
import { box, chosen } from "./finder.js";
import { closestOccurrences, highlight, occurrences, scrollToRange } from "./highlight.js";
import { bindKeys } from "./keys.js";
import { follow } from "./live.js";
import { element, errorState, isTeam, report, sentence, toast } from "./notices.js";
import { aimRail, drawRail, endSearch, markOpen, openNeighbour, railPlace, refreshRail } from "./rail.js";
import { request } from "./server.js";

const byId = (id) => document.getElementById(id);
const [main, stage, problem, latest] = ["main", "stage", "problem", "latest"].map(byId);
// Filling the rail reads every log, so the open session gets a head start.
const HEAD_START_MILLISECONDS = 2500;
const SAVING_MILLISECONDS = 200;
let card, followed, visiting, saving;
let visits = 0;
let isAtEnd = false; // the reader went to the latest prompt, and has since neither scrolled up nor opened anything

// Going where the address says.

function arrive() {
  clearTimeout(saving);
  setDrawer(Boolean(remembered().isDrawerOpen));
  aimRail(remembered().rail);
  visiting = visit();
}

/** A retry comes from the stream, which it leaves alone unless there is a session to follow. */
async function visit({ isRetry } = {}) {
  const number = ++visits;
  const isCurrent = () => number === visits;
  const isFresh = !card?.element || card.id !== wanted().session;
  const fillRail = () => drawRail().catch(listener.trouble);
  const headStart = setTimeout(fillRail, HEAD_START_MILLISECONDS);
  stage.ariaBusy = "true";
  if (!stage.firstChild) stage.append(element("p", "state loading", "Reading the session"));
  if (isFresh) changeCard(wanted().session);
  try {
    if (!card.id && Object.values(chosen()).some(Boolean)) await chooseFirstRow(isCurrent);
    if (isCurrent()) await show(wanted(), remembered(), isCurrent);
  } catch (error) {
    if (isCurrent() && card.element) report(error);
    else if (isCurrent()) stage.replaceChildren(error.status === 404 ? notFound(error) : errorState(error));
  }
  clearTimeout(headStart);
  if (!isCurrent()) return;
  stage.ariaBusy = null;
  drawFrame();
  if (card.element ? followed !== card : !isRetry) follow((followed = card).id, listener);
  else fillRail();
}

/** Without a search or a filter the server knows the first row, and far sooner than it can draw the rail. */
async function chooseFirstRow(isCurrent) {
  await drawRail();
  const row = document.querySelector("#sessions .row");
  if (!row || !isCurrent()) return;
  history.replaceState(null, "", row.hash);
  changeCard(wanted().session);
}

function notFound({ message }) {
  const why = isTeam ? "It may have been removed." : "Its agent may have deleted the log.";
  const advice = `${sentence(message)} ${why} Choose another session.`;
  return errorState({ message: advice }, "Session not found");
}

function changeCard(id) {
  card?.close();
  card = new Card(id, stage, main);
  problem.hidden = true;
  latest.classList.remove("has-news");
}

async function show({ session, prompt, at, words }, state, isCurrent) {
  markOpen({ session, prompt });
  isAtEnd = false;
  await (state.place ? card.restore(state.place) : card.reach(at ?? prompt ?? 1));
  if (!isCurrent() || !card.element) return;
  if (!session) amend({ hash: { session: card.id } });
  markOpen({ session: card.element.dataset.session, prompt });
  takeFocus(main);
  markChosen(prompt);
  highlight(card.turn(prompt) ? occurrences(card.turn(prompt), words) : []);
  const target = at ?? prompt;
  if (state.isAtEnd) await goToEnd();
  else if (state.place) return;
  else if (target === undefined) main.scrollTop = 0;
  else if (!card.turn(target)) toast(`This session has no prompt ${target}.`);
  else {
    scrollToTurn(target);
    if (words.length && !at) await showMatch(prompt, words, isCurrent);
  }
}

async function showMatch(prompt, words, isCurrent) {
  const match = await (await request("match", { body: { id: card.id, prompt, words } })).json();
  const holder = match && isCurrent() && (await card.reveal(prompt, match));
  if (!holder || !isCurrent()) return;
  const found = closestOccurrences(holder, words);
  highlight([...occurrences(card.turn(prompt), words), ...found]);
  // A call's row may end before the match, but its panel has the whole text.
  const best = found.find((range) => !range.startContainer.parentElement.closest("summary")) ?? found[0];
  if (best) scrollToRange(best, main);
  else holder.scrollIntoView({ block: "center" });
}

function drawFrame() {
  const title = card.element?.querySelector("h1").textContent ?? "";
  byId("title").textContent = title;
  byId("tools").hidden = !title;
  document.title = title ? `${title} · backstory` : "backstory";
}

/** The reader may have gone on to the rail or a dialog while the session was loading, and is then left there. */
function takeFocus(target) {
  if (document.activeElement.matches("body, main, main *")) target.focus({ preventScroll: true });
}

// Keeping the address up to date.

function savePlace() {
  clearTimeout(saving);
  amend({ state: { rail: railPlace(), isDrawerOpen: isDrawerOpen() } });
  if (stage.ariaBusy || !card.element) return;
  const seen = main.scrollTop || wanted().prompt ? Number(inView()?.dataset.prompt) : undefined;
  amend({ hash: { at: seen !== wanted().prompt && seen }, state: { place: card.place, isAtEnd } });
}

function savePlaceSoon() {
  clearTimeout(saving);
  saving = setTimeout(savePlace, SAVING_MILLISECONDS);
}

// Moving among the prompts.

function markChosen(ordinal) {
  for (const turn of stage.querySelectorAll(".turn")) turn.ariaCurrent = turn === card.turn(ordinal) ? "true" : null;
}

function scrollToTurn(ordinal) {
  takeFocus(card.turn(ordinal));
  card.turn(ordinal).scrollIntoView();
}

/** Returns the chosen prompt while it is in view, else the first that is. */
function inView() {
  const isSeen = (turn) => turn.getBoundingClientRect().bottom > 100 && turn.getBoundingClientRect().top < innerHeight;
  return [card.turn(wanted().prompt), ...stage.querySelectorAll(".turn")].find((turn) => turn && isSeen(turn));
}

async function goTo(ordinal) {
  const asked = card;
  if (ordinal < 1 || ordinal > asked.range.total) return;
  await asked.reach(ordinal);
  if (!asked.turn(ordinal) || asked !== card) return;
  markChosen(ordinal);
  scrollToTurn(ordinal);
  amend({ hash: { prompt: ordinal, find: "", at: "" }, state: { place: undefined } });
}

function move(step) {
  const seen = Number(inView()?.dataset.prompt ?? card.range.first) || card.range.last;
  return goTo(wanted().prompt === undefined && !main.scrollTop ? seen : seen + step);
}

async function goToEnd() {
  await goTo(card.range.total);
  main.scrollTop = main.scrollHeight;
  latest.classList.remove("has-news");
  isAtEnd = true;
}

function toggleSteps() {
  isAtEnd = false;
  inView()?.querySelector(".activity")?.toggleAttribute("open");
}

const distanceToEnd = () => main.scrollHeight - main.scrollTop - main.clientHeight;

// Following the logs.

const listener = {
  async session() {
    if (!card.element) return;
    try {
      const hasGrown = await card.refresh();
      problem.hidden = true;
      drawFrame();
      if (isAtEnd) main.scrollTop = main.scrollHeight;
      else if (hasGrown && distanceToEnd() > 100) latest.classList.add("has-news");
    } catch (error) {
      if (error.name === "AbortError") return;
      if (!error.status || error.status === 401) throw error;
      const gone = isTeam ? "It has been removed from the server." : "Its log is gone, or cannot be read.";
      const why = error.status === 404 ? gone : sentence(error.message);
      problem.textContent = `${why} This is the session as it was last read.`;
      problem.hidden = false;
    }
  },
  async rail() {
    await refreshRail();
    await visiting;
    if (!card.element && !stage.ariaBusy) visiting = visit({ isRetry: true });
  },
  trouble(error) {
    const words = !error ? "" : error.status === 401 ? "Needs a fresh link" : "Reconnecting…";
    if (byId("offline").textContent !== words) byId("offline").textContent = words;
    if (error?.status === 401) document.querySelector("#sessions .loading")?.remove();
  },
};

// Keys and buttons.

const onCard = (action) => async () => {
  try {
    if (card.element) await action();
  } catch (error) {
    report(error);
  }
};

const actions = {
  j: onCard(() => move(1)),
  k: onCard(() => move(-1)),
  o: onCard(toggleSteps),
  g: onCard(() => goTo(1)),
  G: onCard(goToEnd),
  e: onCard(() => offerExport(card)),
  "]": () => openNeighbour(1).catch(report),
  "[": () => openNeighbour(-1).catch(report),
  "?": () => byId("shortcuts").showModal(),
  "/"() {
    setDrawer(true);
    box.focus();
    box.select();
  },
  Escape() {
    if (endSearch() && isDrawerOpen()) return;
    setDrawer(false);
    main.focus({ preventScroll: true });
  },
};

bindKeys(actions);
latest.onclick = actions.G;
byId("share").onclick = actions.e;
byId("help").onclick = actions["?"];
stage.addEventListener("click", () => (isAtEnd = false));
for (const type of ["scroll", "toggle", "click", "keyup"]) addEventListener(type, savePlaceSoon, { capture: true });

let scrolledTo = 0;
main.addEventListener("scroll", () => {
  main.classList.toggle("scrolled", main.scrollTop > 60);
  if (main.scrollTop < scrolledTo && distanceToEnd() > 10) isAtEnd = false;
  if (distanceToEnd() < 100) latest.classList.remove("has-news");
  scrolledTo = main.scrollTop;
});

watchAddress({
  leave() {
    savePlace();
    setDrawer(false);
    main.focus({ preventScroll: true });
  },
  arrive,
});
arrive();
