// Shows errors on the page.

import { element } from "./dom.js";

/** Builds a paragraph for an error message. It is invisible while it is empty. */
export function errorBox(message) {
  return element("p.problem", { role: "alert" }, message);
}

/** Runs `action`, and shows its error in `box`. A success empties the box. */
export async function showErrorsIn(box, action) {
  try {
    await action();
    box.textContent = "";
  } catch (error) {
    box.textContent = error.message;
  }
}
