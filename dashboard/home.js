// The home page: a form that starts a run, an overview of the server, and the list of runs.

import { overview } from "./overview.js";
import { runList } from "./run-list.js";
import { startForm } from "./start-form.js";

/** Builds the page's sections, which keep themselves up to date. */
export function homePage() {
  return [startForm(), overview(), runList()];
}
