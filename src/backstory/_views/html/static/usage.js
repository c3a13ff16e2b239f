// The usage page. All that it shows is in its address, and the server draws it.

import { errorState, whileBusy } from "./notices.js";
import { fragment, onNewToken } from "./server.js";

const stage = document.getElementById("stage");
const bars = () => [...stage.querySelectorAll(".bars a")];
let pending;

async function draw() {
  pending?.abort();
  const { signal } = (pending = new AbortController());
  const { token, ...query } = Object.fromEntries(new URLSearchParams(location.search));
  try {
    show(await whileBusy(stage, () => fragment("usage", { query, signal })));
  } catch (error) {
    if (!signal.aborted) stage.replaceChildren(errorState(error));
  }
}

function show(content) {
  const focused = stage.contains(document.activeElement) ? document.activeElement : null;
  stage.replaceChildren(content);
  const chart = stage.querySelector(".bars");
  const current = stage.querySelector(".bars [aria-current]") ?? bars().at(-1);
  if (current) {
    makeTabStop(current);
    chart.scrollLeft = current.offsetLeft - chart.clientWidth / 2;
  }
  const same = focused?.dataset.key && stage.querySelector(`[data-key="${CSS.escape(focused.dataset.key)}"]`);
  if (focused) (same || current)?.focus();
}

/** The chart is one stop of the Tab key, however many bars it has. */
function makeTabStop(bar) {
  for (const each of bars()) each.tabIndex = each === bar ? 0 : -1;
}

function describe({ target, type }) {
  const bar = target.closest(".bars a");
  if (!bar) return;
  stage.querySelector("figcaption").textContent = bar.getAttribute("aria-label");
  if (type === "focusin") makeTabStop(bar);
}

const isPlain = (event) => !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

stage.addEventListener("focusin", describe);
stage.addEventListener("pointerover", describe);
stage.addEventListener("keydown", (event) => {
  const all = bars();
  const place = all.indexOf(event.target);
  const next = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: all.length - 1 }[event.key];
  if (place < 0 || next === undefined || !isPlain(event)) return;
  event.preventDefault();
  all[next]?.focus();
});
stage.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="?"]');
  if (!link || !isPlain(event)) return;
  event.preventDefault();
  history.pushState(null, "", link.href);
  draw();
});
addEventListener("popstate", draw);
onNewToken(draw);
draw();
