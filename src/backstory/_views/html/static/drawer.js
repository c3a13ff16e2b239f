// In a narrow window the rail is a drawer over the session.

import { openRow } from "./rail.js";

const [rail, menu, main] = ["rail", "menu", "main"].map((id) => document.getElementById(id));

export const isDrawerOpen = () => main.inert;

/** The focus goes with the drawer. In a wide window there is none to open. */
export function setDrawer(isOpen) {
  isOpen &&= menu.checkVisibility();
  if (isOpen === isDrawerOpen()) return;
  document.body.classList.toggle("browsing", isOpen);
  menu.ariaExpanded = main.inert = isOpen;
  (isOpen ? (openRow() ?? rail) : main).focus({ preventScroll: true });
  if (isOpen) openRow()?.scrollIntoView({ block: "nearest" });
}

menu.onclick = () => setDrawer(true);
document.getElementById("scrim").onclick = () => setDrawer(false);
addEventListener("resize", () => setDrawer(isDrawerOpen()));
