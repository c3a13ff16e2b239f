// Telling the reader what happened. Every message goes in as text.

const TOAST_MILLISECONDS = 6000;
const MILLISECONDS_PER_CHARACTER = 50;
let timer;

/** Whether a team server shows this page, so that the reader has neither its logs nor its terminal. */
export const isTeam = Boolean(document.querySelector("nav .places"));

export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Messages are worded for a terminal, where backticks stand around a command. */
const withCode = (message) => message.split(/`([^`]+)`/).map((part, place) => (place % 2 ? element("code", "", part) : part));

export function toast(message) {
  const box = document.getElementById("toast");
  box.replaceChildren(...withCode(message));
  clearTimeout(timer);
  timer = setTimeout(() => box.replaceChildren(), TOAST_MILLISECONDS + MILLISECONDS_PER_CHARACTER * message.length);
}

/** For the failure of something that the reader asked for, and can ask for again. */
export function report(error) {
  if (error.name !== "AbortError") toast(sentence(error.message));
}

/** A whole page's worth of failure. */
export function errorState({ status, message }, heading = "Something went wrong") {
  const [title, advice] = {
    0: isTeam
      ? ["The server is not answering", "Check your connection, or try again shortly."]
      : ["backstory is not running", "Start it again, and open the address that it prints."],
    401: ["This page needs a fresh link", "Each run has its own token. Open the address that backstory printed in the terminal."],
  }[status] ?? [heading, sentence(message)];
  return element("section", "state", element("h1", "", title), element("p", "", ...withCode(advice)));
}

export async function whileBusy(target, work) {
  target.ariaBusy = "true";
  try {
    return await work();
  } finally {
    target.ariaBusy = null;
  }
}
