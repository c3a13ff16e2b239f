// One session's card: paging, activity, lifted cuts and growth. All of them are one thing: ask for a window, name
// what is drawn already, and morph.

import { keepingPlace, morphChildren } from "./morph.js";
import { report, whileBusy } from "./notices.js";
import { fragment } from "./server.js";

const PAGE = 20;
const FIRST_LIFT = 256 * 1024;
const etags = (elements) => [...elements].map((element) => Number(element.dataset.etag));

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
      const before = new Set(etags(this.#turns()));
      await this.#draw(first, last, last >= total);
      const changed = this.#turns().filter((turn) => !before.has(Number(turn.dataset.etag)));
      for (const activity of this.element.querySelectorAll(".activity[open]")) {
        const turn = activity.closest(".turn");
        if (activity.drawnAt !== turn.dataset.etag) await this.#drawSteps(turn);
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

  #turns() {
    return [...(this.element?.querySelectorAll(".turn") ?? [])];
  }

  async #ask(name, options) {
    const { signal } = this.#closed;
    const answer = await fragment(name, { ...options, signal });
    signal.throwIfAborted();
    return answer;
  }

  #change(change) {
    keepingPlace(this.scroller, ".turn, .step, .replies", change);
  }

  async #draw(first, last, more) {
    const body = { id: this.id, anchor: this.anchor, first, last, more, drawn: etags(this.#turns()) };
    const fresh = await this.#ask("card", { body });
    if (this.element) this.#change(() => morphChildren(this.holder, fresh));
    else this.holder.replaceChildren(fresh);
    this.element = this.holder.querySelector(".card");
    this.id ||= this.element?.dataset.session ?? "";
  }

  /** Those that are drawn, and a page more if that is asked for or they were all there was. */
  async #drawSteps(turn, more = false) {
    const work = turn.querySelector(".work");
    if (!work) return;
    const body = {
      id: this.id,
      prompt: Number(turn.dataset.prompt),
      count: Number(work.querySelector(".steps")?.dataset.count ?? 0),
      more: more || !work.querySelector(":scope > .cut"),
      drawn: etags(work.querySelectorAll(".step")),
    };
    const fresh = await this.#ask("steps", { body });
    this.#change(() => morphChildren(work, fresh));
    work.parentElement.drawnAt = turn.dataset.etag;
  }

  /** A huge text comes in ever larger parts, so that no one click stalls the page. */
  async #lift(button) {
    const text = button.closest("[data-part]");
    const query = {
      id: this.id,
      prompt: text.closest("[data-prompt]").dataset.prompt,
      step: text.closest("[data-step]")?.dataset.step ?? 0,
      part: text.dataset.part,
      item: text.dataset.item,
      limit: Math.max(FIRST_LIFT, 4 * Number(text.dataset.lifted ?? 0)),
    };
    morphChildren(text, await this.#ask("text", { query }));
    text.dataset.lifted = query.limit;
  }

  async #showEarlier() {
    const { first, last } = this.range;
    await this.#draw(Math.max(first - PAGE, 1), last, false);
    this.turn(Math.max(first - 1, 1))?.scrollIntoView();
  }

  #toggled(details) {
    if (!details.open || !details.matches(".activity")) return;
    this.#inTurn(() => this.#drawSteps(details.closest(".turn"))).catch((error) => {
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
      steps: () => this.#drawSteps(turn, true),
      lift: () => button.isConnected && this.#lift(button),
    }[button.dataset.action];
    whileBusy(button, () => this.#inTurn(action)).catch(report);
  }
}
