// What is chosen on a review, live or exported. The address says:
//
//     #p3       a prompt, or by its name a reason for unexplained lines
//     #p3-f2    its lines in a file
//     #f2-L40   a line of a file, with its prompt and its edit; `L-12` is the removed line 12
//
// Any other `#` is the id of an element. `loaders` fetch what a live page lacks.

import { remembered, watchAddress } from "./address.js";
import { filterFiles, openFile } from "./files.js";
import { bindKeys } from "./keys.js";
import { goTo, idOf, isInView, lineOf, restorePlace, rowAt, savePlace } from "./place.js";

let loaders;
let chosen = {}; // the `cause` in the list and, if a line was chosen, its `row`
let takesFocus = false; // whether the keyboard made the latest choice, and should be taken to what it chose
let choices = 0;

const byId = (id) => document.getElementById(id);
const linesOf = (key) => `.rows :is([data-cause="${key}"], [data-mover="${key}"])`;

/** Call it again whenever more has been drawn. */
export function light() {
  const key = chosen.cause?.id;
  const lit = key ? document.querySelectorAll(`[data-cause="${key}"], [data-mover="${key}"]`) : [];
  for (const element of document.querySelectorAll(".lit, .rows .chosen")) element.classList.remove("lit", "chosen");
  for (const element of lit) element.classList.add("lit");
  chosen.row?.classList.add("chosen");
}

/** Resolves to the element that an address names, drawn and uncovered. */
async function reach(id) {
  const [, place, line] = id.match(/^(f\d+)-L(-?\d+)$/) ?? [];
  const file = byId(place);
  if (!file) return (await loaders.element?.(id)) ?? byId(id);
  openFile(file);
  await loaders.lines?.(file, rowAt(line), { line });
  return file.querySelector(rowAt(line));
}

/** Resolves to a cause's first lines in a file; by default, in the first of its files that the filter shows. */
async function reachLines(cause, place) {
  const files = [...cause.querySelectorAll(".shares a")].map((link) => byId(link.hash.split("-")[1]));
  const file = byId(place) ?? files.find((each) => !each.hidden) ?? files[0];
  openFile(file);
  await loaders.lines?.(file, linesOf(cause.id), { cause: cause.id });
  return file.querySelector(linesOf(cause.id)) ?? file;
}

/** Marks, within an edit, the row that a line of the diff came from. */
function pointOut(writing, row) {
  const line = String(lineOf(row));
  const run = writing.querySelector(`pre[data-file="${row.closest(".change").dataset.file}"] [data-lines~="${line}"]`);
  if (!run) return;
  run.normalize();
  const rows = run.textContent.split("\n").slice(0, run.dataset.lines.split(" ").indexOf(line) + 1);
  const end = rows.join("\n").length;
  const range = new Range();
  range.setStart(run.firstChild, end - (rows.at(-1).slice(1).trimStart().length || 1));
  range.setEnd(run.firstChild, end);
  CSS.highlights?.set("line", new Highlight(range));
  const box = run.parentElement;
  box.scrollTop += range.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  box.scrollIntoView({ block: "nearest" });
}

function choose(cause, row) {
  const before = chosen;
  const losesFocus = !cause && before.cause?.contains(document.activeElement);
  chosen = { cause, row };
  light();
  CSS.highlights?.delete("line");
  document.querySelector(".writing.shown")?.classList.remove("shown");
  if (losesFocus) (before.row?.parentElement ?? before.cause.querySelector(".pick")).focus({ preventScroll: true });
  if (!cause) return;
  const list = cause.closest(".causes");
  const top = cause.offsetTop - list.scrollTop;
  if (top < 0 || top + cause.offsetHeight > list.clientHeight) list.scrollTop += top - 12;
}

/** Throws if another choice has been made by the time that the promise resolves. */
async function unlessOvertaken(promise) {
  const choice = choices;
  const result = await promise;
  if (choice !== choices) throw new DOMException("another choice was made", "AbortError");
  return result;
}

/** Scrolls to a row, to a cause's lines or to any other element, and resolves to where it went. */
async function bringIntoView(target, file) {
  if (target.matches(".change")) openFile(target);
  const candidates = target.matches(".cause") && !file ? [...document.querySelectorAll(linesOf(target.id))] : [];
  const seen = (target.matches("[data-line]") ? [target] : candidates).find(isInView);
  const goal = seen ?? (target.matches(".cause") ? await unlessOvertaken(reachLines(target, file)) : target);
  goTo(goal, seen ? "nearest" : "start");
  return goal;
}

async function showEdit(cause, row) {
  const { step } = row.parentElement.dataset;
  const writing = step && (byId(`${cause.id}-s${step}`) ?? (await unlessOvertaken(loaders.edit?.(cause, row))));
  if (!writing) return;
  writing.classList.add("shown");
  pointOut(writing, row);
}

/** Shows what the address names. A reader who has been here before is put back where they were. */
async function follow() {
  const { place } = remembered();
  const id = location.hash.slice(1);
  const [, key, file] = id.match(/^(p\d+|[a-z_]+)(?:-(f\d+)|-s\d+)?$/) ?? [];
  // The landmark comes first: the page of a diff that is drawn for it goes on below, where a chosen line would be.
  const landmark = place && (await unlessOvertaken(reach(place.id)));
  const target = await unlessOvertaken(reach(key ?? id));
  const row = target?.matches("[data-cause] > [data-line]") ? target : undefined;
  const named = row ? await unlessOvertaken(reach(row.parentElement.dataset.cause)) : target;
  const cause = named?.matches(".cause") ? named : undefined;
  choose(cause, row);
  if (place && landmark?.isConnected !== false) restorePlace(place, landmark);
  else if (target) {
    const goal = await bringIntoView(target, file);
    if (takesFocus) (row ? cause : (goal.querySelector(":scope > summary") ?? goal)).focus({ preventScroll: true });
  }
  if (row) await showEdit(cause, row);
}

function arrive() {
  choices++;
  follow().catch((error) => error.name === "AbortError" || loaders.onError(error));
}

function visit(id) {
  savePlace();
  history.pushState(null, "", `#${id}`);
  takesFocus = true;
  arrive();
}

function moveAmongCauses(step) {
  const prompts = Array.from({ length: document.querySelector(".causes").dataset.prompts }, (_, place) => `p${place + 1}`);
  const keys = [...prompts, ...[...document.querySelectorAll(".cause.unknown")].map((cause) => cause.id)];
  const named = location.hash.slice(1).split("-")[0]; // which is ahead of `chosen` while a prompt loads
  const next = keys[keys.indexOf(keys.includes(named) ? named : chosen.cause?.id) + step];
  if (next) visit(next);
}

function moveAmongFiles(step) {
  const files = [...document.querySelectorAll(".change:not([hidden])")];
  const named = files.findIndex((file) => location.hash === `#${file.id}` && isInView(file));
  const first = files.findIndex(isInView);
  const next = files[named < 0 ? Math.max(first, 0) + (scrollY ? step : 0) : named + step];
  if (next) visit(next.id);
}

function escape() {
  if (document.activeElement.matches("#file-filter")) filterFiles("");
  if (document.activeElement.matches("input")) document.activeElement.blur();
  else if (chosen.cause) visit("none");
}

/** A run of lines is one link, which has to name the line that was clicked before it is followed. */
function aimLink({ target, detail }) {
  const link = target.closest('a[href^="#"]');
  const row = link && (target.closest("[data-line]") ?? link.querySelector(".chosen") ?? link.querySelector("[data-line]"));
  if (row) link.href = `#${idOf(row)}`;
  takesFocus = detail === 0 && !link?.matches(".pick");
}

export function watchSelection(given = {}) {
  loaders = { onError: reportError, ...given };
  document.querySelector(".review").classList.add("scripted");
  addEventListener("click", aimLink, { capture: true });
  watchAddress({ leave: savePlace, arrive });
  byId("help").onclick = () => byId("shortcuts").showModal();
  bindKeys({
    j: () => moveAmongCauses(1),
    k: () => moveAmongCauses(-1),
    "]": () => moveAmongFiles(1),
    "[": () => moveAmongFiles(-1),
    "/": () => byId("file-filter")?.select(),
    c: () => byId("collapse")?.click(),
    "?": () => byId("help").click(),
    Escape: escape,
  });
  arrive();
}
