// The rail's list: a window of pages on the sessions or the hits, and which row is the open one.

import { box, choose, chosen, fillForm, form, noFilters, offer } from "./finder.js";
import { keepingPlace, morphChildren } from "./morph.js";
import { element, report, sentence } from "./notices.js";
import { fragment } from "./server.js";

const TYPING_MILLISECONDS = 150;
const FIRST_PAGE = { skip: 0, pages: 1 };
const list = document.getElementById("sessions");
let extent = FIRST_PAGE;
let open = {};
let isSeeking = false; // the window is to move to the open session, if its row is not there
let scrollTo; // where the list is to stand once it is drawn
let drawn; // the question that the list answers
let hasNews = false; // the same question may have another answer by now
let drawing, isStale, typing;

const question = () => JSON.stringify({ ...chosen(), ...extent });
const rows = () => [...list.querySelectorAll(".row")];

export const openRow = () => list.querySelector(".row[aria-current]");

export const railPlace = () => ({ extent, top: scrollTo ?? list.scrollTop });

/** Follows the address, back to `place` if there is one. The list is fetched by the next `drawRail`. */
export function aimRail(place) {
  const before = question();
  fillForm();
  if (place || question() !== before) ({ extent, top: scrollTo } = place ?? { extent: FIRST_PAGE, top: 0 });
  isSeeking = !place;
}

export function markOpen({ session, prompt } = open) {
  open = { session, prompt };
  const own = rows().filter((row) => row.dataset.session === session);
  const row = own.find(({ dataset }) => Number(dataset.hit) === prompt) ?? own.find(({ dataset }) => !dataset.hit);
  if (row && isSeeking) row.scrollIntoView({ block: "nearest" });
  for (const other of rows()) other.ariaCurrent = other === row ? "true" : null;
}

/** Draws the list again after news. Hits stay as they are: they would move under the reader, and may be slow to find. */
export function refreshRail() {
  hasNews ||= !box.value.trim();
  return drawRail();
}

/** Sends one request at a time, since the first search of a long history builds its index. */
export function drawRail() {
  isStale = true;
  return (drawing ??= (async () => {
    try {
      while (isStale) {
        isStale = false;
        await draw();
      }
    } finally {
      drawing = list.ariaBusy = null;
    }
  })());
}

async function draw() {
  const asked = question();
  const { session } = open;
  const seek = isSeeking && !openRow() && !box.value.trim() ? session : "";
  if (asked !== drawn || hasNews || seek) {
    hasNews = false;
    const fresh = await fetchList(seek);
    if (asked === question()) show(fresh);
    else isStale = hasNews = true; // the reader has asked for something else meanwhile, or a filter was dropped
  }
  if (isStale) return;
  list.scrollTop = scrollTo ?? list.scrollTop;
  scrollTo = undefined;
  markOpen();
  if (session && session === open.session) isSeeking = false;
}

async function fetchList(seek) {
  try {
    const fresh = await fragment("rail", { query: { ...chosen(), ...extent, seek } });
    offer(JSON.parse(fresh.querySelector("script").textContent));
    return fresh.firstElementChild;
  } catch (error) {
    hasNews = true;
    if (!error.status || error.status === 401) throw error; // the list stays, and the toolbar tells why it is behind
    return element("div", "results", element("p", "hint", sentence(error.message)));
  }
}

function show(results) {
  const { skip = 0, pages = 1 } = results.dataset;
  extent = { skip: Number(skip), pages: Number(pages) };
  drawn = question();
  keepingPlace(list, ".row", () => morphChildren(list, element("div", "", results)));
  nameDays();
}

/** The page names the days itself, because it may stay open past midnight. */
function nameDays() {
  const [today, yesterday] = [new Date(), new Date()];
  yesterday.setDate(today.getDate() - 1);
  const names = { [today.toDateString()]: "Today", [yesterday.toDateString()]: "Yesterday" };
  for (const heading of list.querySelectorAll("[data-day]")) {
    heading.textContent = names[new Date(`${heading.dataset.day}T12:00`).toDateString()] ?? heading.dataset.name;
  }
}

function ask(pages) {
  extent = pages;
  list.ariaBusy = "true";
  return drawRail().catch(report);
}

function askAnew(values) {
  clearTimeout(typing);
  choose(values);
  [scrollTo, isSeeking] = [0, false];
  return ask(FIRST_PAGE);
}

const actions = {
  newer: () => ask({ skip: Math.max(extent.skip - 1, 0), pages: extent.pages + 1 }),
  more: () => ask({ ...extent, pages: extent.pages + 1 }),
  deep: () => askAnew({ deep: "1" }),
  any: () => askAnew({ any: "1" }),
  unfilter: () => askAnew(noFilters()),
};

/** Returns whether there was a search to end. */
export function endSearch() {
  if (!box.value) return false;
  askAnew({ q: "", deep: "", any: "" });
  isSeeking = true;
  return true;
}

/** Opens the row after the open one, or with -1 the row before it. */
export async function openNeighbour(step) {
  const neighbour = () => rows()[rows().indexOf(openRow()) + step];
  if (!openRow()) {
    isSeeking = true;
    await drawRail();
  }
  if (!neighbour()) await drawing; // which may be of the next page already
  const action = step > 0 ? "more" : "newer";
  if (!neighbour() && list.querySelector(`[data-action="${action}"]`)) await actions[action]();
  neighbour()?.click();
}

form.addEventListener("input", () => {
  clearTimeout(typing);
  choose({ deep: "", any: "" });
  typing = setTimeout(askAnew, TYPING_MILLISECONDS);
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const asked = box.value;
  hasNews = true;
  await askAnew();
  if (asked.trim() && asked === box.value) rows()[0]?.click();
});

list.addEventListener("click", ({ target }) => actions[target.dataset.action]?.());

document.getElementById("rail").addEventListener("keydown", (event) => {
  const stops = [box, ...list.querySelectorAll(".row, .cut")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || !stops.includes(event.target) || event.isComposing) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + step]?.focus();
});

setInterval(nameDays, 30_000);
