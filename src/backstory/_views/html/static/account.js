// The account's page and the members'. The server answers a form with the whole page, of which the content is taken.

import { report, toast, whileBusy } from "./notices.js";
import { fragment } from "./server.js";

async function send(form) {
  const answer = await fragment(form.dataset.send, { body: Object.fromEntries(new FormData(form)) });
  const content = answer.querySelector("main");
  if (!content) return location.assign("/sign-in"); // only signing out leaves nothing to show
  const chosen = form.querySelector("select[id]")?.id;
  document.querySelector("main").replaceWith(content);
  (document.getElementById(chosen ?? "copy") ?? content.querySelector("h1")).focus();
  if (chosen) toast("Saved.");
}

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return;
  whileBusy(form, () => send(form)).catch(report);
});

addEventListener("change", ({ target }) => target.closest("form.role")?.classList.add("changed"));

addEventListener("click", async ({ target }) => {
  if (target.id !== "copy") return;
  const secret = document.getElementById("secret");
  secret.select();
  try {
    await navigator.clipboard.writeText(secret.value);
    toast("Copied.");
  } catch {
    toast("This browser does not let the page copy. The text is selected.");
  }
});
