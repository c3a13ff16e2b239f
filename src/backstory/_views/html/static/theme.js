// Light or dark. This is no module, so that it runs before the first paint.

try {
  document.documentElement.dataset.theme = localStorage.theme ?? "";
} catch {} // where storage is blocked, a choice lasts as long as the page

addEventListener("click", (event) => {
  if (!event.target.closest("#theme")) return;
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === system ? "" : chosen;
  try {
    localStorage.theme = root.dataset.theme;
  } catch {}
});
