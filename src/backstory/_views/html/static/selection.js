// What is chosen on a review, live or exported. The address says: `#p3` is a prompt, `#p3-s5` the edit that is its
// fifth step, and `#p3-f2` its lines in a file. A reason for unexplained lines can stand in place of `p3`.

let clicked = {}; // the `file` and `line` of the row that was clicked

function chosen() {
  const [, key, kind, number] = location.hash.match(/^#(p\d+|[a-z_]+)(?:-([sfl])(\d*))?$/) ?? [];
  const cause = key && document.querySelector(`.cause#${key}`);
  return cause ? { cause, key, kind, number } : {};
}

/** Call it again whenever more lines have been drawn. */
export function light() {
  const { key } = chosen();
  for (const element of document.querySelectorAll("[data-cause]")) {
    element.classList.toggle("lit", Boolean(key) && [element.dataset.cause, element.dataset.mover].includes(key));
  }
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 100 && top < innerHeight * 0.6 && element.checkVisibility();
}

/** Marks, within the edit, the row that became the line that was clicked. */
function pointOut(cause) {
  CSS.highlights?.delete("line");
  const runs = cause.querySelectorAll(`.writing pre[data-file="${clicked.file}"] [data-lines~="${clicked.line}"]`);
  const run = [...runs].find((each) => each.checkVisibility());
  if (!run) return;
  run.normalize();
  const rows = run.textContent.split("\n").slice(0, run.dataset.lines.split(" ").indexOf(clicked.line) + 1);
  const end = rows.join("\n").length;
  const range = new Range();
  range.setStart(run.firstChild, end - (rows.at(-1).slice(1).trimStart().length || 1));
  range.setEnd(run.firstChild, end);
  CSS.highlights?.set("line", new Highlight(range));
  const box = run.parentElement;
  box.scrollTop += range.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
  box.scrollIntoView({ block: "nearest" });
}

async function follow({ drawEdit, drawLines }) {
  const { cause, key, kind, number } = chosen();
  light();
  if (!cause) return;
  const list = cause.closest(".causes");
  if (kind === "s") await drawEdit?.(cause, { step: number, ...clicked });
  if (chosen().cause !== cause) return;
  const top = cause.offsetTop - list.scrollTop;
  if (top < 0 || top + cause.offsetHeight > list.clientHeight) list.scrollTop += top - 12;
  if (kind === "s") pointOut(cause);
  if (kind === "s" || kind === "l") return;
  if (!kind && [...document.querySelectorAll(".come.lit")].some(isInView)) return;
  const file = document.getElementById(`f${number ?? cause.querySelector(".shares a").hash.split("-f")[1]}`);
  if (!file) return;
  file.open = true;
  await drawLines?.(file, key);
  (file.querySelector(".come.lit") ?? file).scrollIntoView();
}

function move(step) {
  const causes = [...document.querySelectorAll(".cause")];
  const next = causes[causes.indexOf(chosen().cause) + step];
  if (next) location.hash = next.id;
}

/** `drawers` fetch what a live page lacks; `onError` is told if they fail. */
export function watchSelection(drawers = {}, onError = reportError) {
  const update = () => follow(drawers).catch(onError);
  addEventListener("hashchange", update);
  addEventListener("click", ({ target }) => {
    const link = target.closest('a[href^="#"]');
    const row = link && (target.closest("[data-line]") ?? link.querySelector("[data-line]"));
    clicked = row ? { file: row.closest(".change").dataset.file, line: row.dataset.line } : {};
    if (link?.getAttribute("href") === location.hash) update(); // the browser would do nothing
  });
  addEventListener("keydown", ({ key, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey) return;
    if (key === "j" || key === "k") move(key === "j" ? 1 : -1);
    else if (key === "Escape" && chosen().cause) location.hash = "none";
  });
  update();
}
