// Takes runs further that have failed, reached a limit, or been resumed in a terminal.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import {
  button,
  link,
  page,
  region,
  runCommand,
  startRun,
  submitField,
  takeScreenshots,
  waitForText,
} from "./page.mjs";

export async function failed() {
  await startRun();

  await waitForText("The patch leaves 1 test broken.", region("Outcome"));
  await waitForText("start a new run", region("Outcome"));
  await waitForText("12 != 8", region("Evidence").getByRole("cell").last());
  const stages = page.getByRole("list", { name: "Stages" });
  assert.deepEqual(await stages.locator("li.bad").allTextContents(), ["×Test"]);
  assert.equal(await button("Resume").count(), 0);
  await takeScreenshots("failed");
}

export async function budget() {
  await startRun();
  await page.getByLabel("New limit in US dollars").waitFor();
  await takeScreenshots("budget");

  await submitField("New limit in US dollars", "3");
  await submitField("New limit in turns", "50");

  await button("Approve and publish").waitFor();
  await waitForText("APPROVED", region("Activity"));
}

export async function commandLine() {
  await startRun();
  await page.getByLabel("New limit in turns").waitFor();

  // The model waits until the file `seen-live` exists. The page is never loaded again.
  const resumption = runCommand("runs", "resume", "--max-turns", "50");
  await waitForText("The command line is working on it");
  await waitForText("Resumed", region("Activity"));
  assert.equal(await button("Cancel").count(), 0);
  writeFileSync("seen-live", "");
  await resumption;
  await button("Approve and publish").waitFor();

  // The list learns of it too, while nobody looks at the run's own page.
  await link("All runs").click();
  await waitForText("Awaiting approval", region("Runs").getByRole("table"));
  await runCommand("runs", "publish");
  await waitForText("Verified", region("Runs").getByRole("table"));
  await region("Runs").getByRole("link").click();
  await link("View the pull request").waitFor();
}
