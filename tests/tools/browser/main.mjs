// Clicks through the dashboard for tests/server/dashboard, and prints "done" if all is well.
//
// Usage: main.mjs SCENARIO
//
// SERVER_URL is the server's address, PLAYWRIGHT is the path of Playwright's module, CHROMIUM is the
// path of the browser, and SCREENSHOTS is the folder for screenshots. PATCHPROOF is the executable,
// and PATCHPROOF_VARIABLES is its environment as JSON.

import assert from "node:assert/strict";

import * as decisions from "./decisions.mjs";
import * as list from "./list.mjs";
import * as login from "./login.mjs";
import { browser, page, pageProblems, serverUrl } from "./page.mjs";
import * as review from "./review.mjs";
import * as stoppedRuns from "./stopped-runs.mjs";
import * as tours from "./tours.mjs";

const scenarios = { ...decisions, ...list, ...login, ...review, ...stoppedRuns, ...tours };

try {
  await page.goto(serverUrl);
  await scenarios[process.argv[2]]();
  assert.deepEqual(pageProblems, []);
  console.log("done");
} catch (error) {
  console.error(pageProblems, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
