// One session's card: paging, activity, lifted cuts and growth. All of them are one thing: ask for a window, name
// what is drawn already, and morph.

import { keepingPlace, landmarksAtTop, morphChildren } from "./morph.js";
import { report, whileBusy } from "./notices.js";
import { fragment } from "./server.js";

const PAGE = 20;
const FIRST_LIFT = 256 * 1024;
const LANDMARKS = ".turn, .asked, .step, .reply";
const etags = (elements) => [...elements].map((element) => Number(element.dataset.etag));
const ordinalOf = (element) => Number(element.closest("[data-prompt]").dataset.prompt);
const stepOf = (element) => Number(element.closest("[data-step]")?.dataset.step ?? 0);

/** Returns a selector that finds the element's prompt, step or text again in another drawing. */
function selectorOf(element) {
  const path = [];
  for (let node = element; !node.matches(".card"); node = node.parentElement) {
    const names = ["prompt", "step", "part", "item"].filter((name) => name in node.dataset);
    path.unshift(names.map((name) => `[data-${name}="${node.dataset[name]}"]`).join(""));
  }
  return path.filter(Boolean).join(" ");
}

function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

export class Card {
  #closed = new AbortController();
  #queue = Promise.resolve();
  #waitingRefresh;

  /** It is drawn into `holder`, within the element that scrolls. An empty id means the latest session, if any.
   * `anchor` starts its prompts' ids, and tells cards on one page apart. */
  constructor(id, holder, scroller, anchor = "t") {
    Object.assign(this, { id, holder, scroller, anchor });
    const { signal } = this.#closed;
    holder.addEventListener("click", (event) => this.#act(event.target.closest("[data-action]")), { signal });
    holder.addEventListener("toggle", ({ target }) => this.#toggled(target), { signal, capture: true });
  }

  get range() {
    const { first = 1, last = 0, total = 0 } = this.element?.dataset ?? {};
    return { first: Number(first), last: Number(last), total: Number(total) };
  }

  /** What the reader has opened and lifted, and where they are, as plain data for `restore`. */
  get place() {
    const atTop = landmarksAtTop(this.scroller, ".turn, .step, .reply");
    const landmarks = atTop.map((element) => [selectorOf(element), element.getBoundingClientRect().top]);
    const opened = this.#all(".activity[open]").map((activity) => ({
      ordinal: ordinalOf(activity),
      count: Number(activity.querySelector(".steps")?.dataset.count ?? 0),
      closed: [...activity.querySelectorAll(".call:not([open])")].map(stepOf),
    }));
    const lifted = this.#all("[data-lifted]").map((text) => [selectorOf(text), Number(text.dataset.lifted)]);
    const { first, last } = this.range;
    const near = atTop[0] ? ordinalOf(atTop[0]) || last : first;
    const range = [Math.max(first, near - 2 * PAGE), Math.min(last, near + 2 * PAGE)];
    return { range, opened, lifted, landmarks };
  }

  restore({ range, opened, lifted, landmarks }) {
    return this.#inTurn(async () => {
      await this.#draw(...range, false);
      for (const { ordinal, count, closed } of opened.filter(({ ordinal }) => this.turn(ordinal))) {
        await this.#openSteps(this.turn(ordinal), count);
        for (const call of this.turn(ordinal).querySelectorAll(".call")) {
          if (stepOf(call) < count) call.open = !closed.includes(stepOf(call));
        }
      }
      for (const [selector, limit] of lifted) for (const text of this.#all(selector)) await this.#lift(text, limit);
      const [selector, top] = landmarks.find(([selector]) => this.#all(selector)[0]?.checkVisibility()) ?? [];
      if (selector) this.scroller.scrollTop += this.#all(selector)[0].getBoundingClientRect().top - top;
      else this.scroller.scrollTop = 0;
    });
  }

  /** Opens and lifts whatever hides this text of a drawn prompt. Resolves to the part of the card that holds it. */
  reveal(ordinal, { part, item, step, limit }) {
    return this.#inTurn(async () => {
      const turn = this.turn(ordinal);
      const named = `[data-part="${part}"][data-item="${item}"]`;
      let text = turn.querySelector(`${named}:not(.step *)`);
      let holder = text?.closest(".asked") ?? text;
      if (!text?.checkVisibility()) {
        await this.#openSteps(turn, step + PAGE);
        holder = turn.querySelector(`[data-step="${step}"]`) ?? turn;
        holder.querySelector(":scope > .call")?.toggleAttribute("open", true);
        text = holder.querySelector(`${named}, :scope > .text`);
      }
      if (text?.querySelector(".cut")) await this.#lift(text, Math.max(FIRST_LIFT, limit));
      return holder;
    });
  }

  turn(ordinal) {
    return this.element?.querySelector(`[data-prompt="${ordinal}"]`);
  }

  close() {
    this.#closed.abort();
  }

  /** Has this prompt drawn, with a few before it. */
  reach(ordinal) {
    return this.#inTurn(async () => {
      const { first, last } = this.range;
      if (this.element && (!ordinal || this.turn(ordinal))) return;
      const isNear = this.element && ordinal >= first - PAGE && ordinal <= last + PAGE;
      if (isNear) await this.#draw(Math.min(first, ordinal), Math.max(last, ordinal), ordinal > last);
      else await this.#draw(ordinal > 5 ? ordinal - 2 : 1, ordinal, true);
    });
  }

  /** Catches up with the log. Resolves to whether anything was added to the conversation. */
  refresh() {
    return (this.#waitingRefresh ??= this.#inTurn(async () => {
      this.#waitingRefresh = undefined;
      const { first, last, total } = this.range;
      const before = new Set(etags(this.#all(".turn")));
      await this.#draw(first, last, last >= total);
      const changed = this.#all(".turn").filter((turn) => !before.has(Number(turn.dataset.etag)));
      for (const activity of this.#all(".activity[open]")) await this.#updateSteps(activity);
      for (const text of this.#all("[data-lifted]")) {
        if (text.drawnAt !== text.dataset.etag) await this.#lift(text, Number(text.dataset.lifted));
      }
      return changed.length > 0 || this.range.total > total;
    }));
  }

  /** One request at a time, since each answer leans on what was drawn when it was asked for. */
  #inTurn(work) {
    const done = this.#queue.then(work);
    this.#queue = done.catch(() => {});
    return done;
  }

  #all(selector) {
    return [...(this.element?.querySelectorAll(selector) ?? [])];
  }

  async #ask(name, options) {
    const { signal } = this.#closed;
    const answer = await fragment(name, { ...options, signal });
    signal.throwIfAborted();
    return answer;
  }

  #change(change) {
    keepingPlace(this.scroller, LANDMARKS, change);
  }

  async #draw(first, last, more) {
    // A prompt shows its latest few replies, but one that is being read must not give way to a newer one.
    const beingRead = this.#all(".reply").filter((reply) => reply.dataset.lifted || isInView(reply));
    const replies_from = Object.fromEntries(beingRead.reverse().map((reply) => [ordinalOf(reply), Number(reply.dataset.item)]));
    const body = { id: this.id, anchor: this.anchor, first, last, more, drawn: etags(this.#all(".turn")), replies_from };
    const fresh = await this.#ask("card", { body });
    if (this.element) this.#change(() => morphChildren(this.holder, fresh));
    else this.holder.replaceChildren(fresh);
    this.element = this.holder.querySelector(".card");
    this.id ||= this.element?.dataset.session ?? "";
  }

  /** Draws `count` steps or as many as before, and a page more if that is asked for or they were all there was. */
  async #drawSteps(turn, { count = 0, more = false } = {}) {
    const work = turn.querySelector(".work");
    if (!work) return;
    const body = {
      id: this.id,
      prompt: ordinalOf(turn),
      count: Math.max(count, Number(work.querySelector(".steps")?.dataset.count ?? 0)),
      more: more || (!count && !work.querySelector(":scope > .cut")),
      drawn: etags(work.querySelectorAll(".step")),
    };
    const fresh = await this.#ask("steps", { body });
    this.#change(() => morphChildren(work, fresh));
    work.parentElement.drawnAt = turn.dataset.etag;
  }

  async #updateSteps(activity) {
    const turn = activity.closest(".turn");
    if (turn && activity.drawnAt !== turn.dataset.etag) await this.#drawSteps(turn);
  }

  async #openSteps(turn, count) {
    await this.#drawSteps(turn, { count });
    turn.querySelector(".activity")?.toggleAttribute("open", true);
  }

  /** A huge text comes in ever larger parts, so that no one click stalls the page. */
  async #lift(text, limit = Math.max(FIRST_LIFT, 4 * Number(text.dataset.lifted ?? 0))) {
    const { part, item, etag } = text.dataset;
    const query = { id: this.id, prompt: ordinalOf(text), step: stepOf(text), part, item, limit };
    morphChildren(text, await this.#ask("text", { query }));
    text.dataset.lifted = limit;
    text.drawnAt = etag;
  }

  async #showEarlier() {
    const { first, last } = this.range;
    await this.#draw(Math.max(first - PAGE, 1), last, false);
    this.turn(Math.max(first - 1, 1))?.scrollIntoView();
  }

  #toggled(details) {
    if (!details.open || !details.matches(".activity")) return;
    this.#inTurn(() => this.#updateSteps(details)).catch((error) => {
      details.open = details.querySelector(".steps") !== null;
      report(error);
    });
  }

  #act(button) {
    if (!button || button.ariaBusy) return;
    const turn = button.closest(".turn");
    const action = {
      earlier: () => this.#showEarlier(),
      later: () => this.#draw(this.range.first, this.range.last, true),
      activity: () => (turn.querySelector(".activity").open = true),
      steps: () => this.#drawSteps(turn, { more: true }),
      lift: () => button.isConnected && this.#lift(button.closest("[data-part]")),
    }[button.dataset.action];
    whileBusy(button, () => this.#inTurn(action)).catch(report);
  }
}
