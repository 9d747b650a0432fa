// Approves and cancels runs at awkward moments.

import assert from "node:assert/strict";
import { appendFileSync, existsSync, writeFileSync } from "node:fs";

import { button, link, page, region, runCommand, startRun, waitForText } from "./page.mjs";

/** The fake GitHub makes this file when it is asked for the pull request, and then waits. */
async function waitUntilPullRequestIsAskedFor() {
  while (!existsSync("opening")) {
    await page.waitForTimeout(50);
  }
}

export async function doubleClick() {
  await startRun();
  const box = await button("Approve and publish").boundingBox();
  const middle = [box.x + box.width / 2, box.y + box.height / 2];

  await page.mouse.dblclick(...middle);
  await waitUntilPullRequestIsAskedFor();
  await button("Cancel").waitFor();

  // A slow second click finds no button either.
  const cancelBox = await button("Cancel").boundingBox();
  assert.ok(cancelBox.x + cancelBox.width <= box.x);
  await page.mouse.click(...middle);
  assert.equal(await page.getByRole("dialog").count(), 0);
  assert.deepEqual((await page.getByRole("alert").allInnerTexts()).filter(Boolean), []);

  // Ending a run asks first.
  await button("Cancel").dblclick();
  await button("Go back").click();
  writeFileSync("may-answer", "");
  await link("View the pull request").waitFor();
  await waitForText("none broke", region("Outcome"));
}

export async function lateCancel() {
  await startRun();
  await button("Approve and publish").click();
  await waitUntilPullRequestIsAskedFor();

  await button("Cancel").click();
  await button("Cancel the run").click();
  await waitForText("It is stopping");
  // By now the run's process has been told to stop.
  await page.waitForTimeout(1500);
  writeFileSync("may-answer", "");

  await waitForText("The cancellation came too late");
  await link("View the pull request").waitFor();
}

export async function changedFiles() {
  await startRun();
  await button("Approve and publish").waitFor();
  const runId = page.url().split("/").at(-1);

  appendFileSync(`patchproof-home/runs/${runId}/patch.diff`, "+unseen\n");
  await button("Approve and publish").click();
  await waitForText("not the one that this page showed");
  await waitForText("+unseen", region("Diff"));

  // The page now shows the edited file, which is not what was tested.
  await button("Approve and publish").click();
  await waitForText("is not the change that was tested");
}

export async function removedFiles() {
  await startRun();
  await button("Approve and publish").waitFor();

  await runCommand("runs", "clean", "--all");
  await button("Approve and publish").click();
  await waitForText("files have been removed, so its patch cannot be published. Reject it");
}

export async function refusals() {
  await startRun();
  const runUrl = page.url().replace("/runs/", "/run/");

  // Someone else approves while the question is open.
  await button("Reject").click();
  await page.request.post(`${runUrl}/approve`);
  await button("Reject the change").click();
  await waitForText("Someone else may have decided first");
  await link("View the pull request").waitFor();

  await page.goto(`${page.url()}0`);
  await waitForText("Check the address, or find the run under All runs.");

  await link("All runs").click();
  await page.getByLabel("Issue").fill("other/repo#1");
  await button("Start a run").click();
  await waitForText("Ask whoever runs it to add that repository.");
}
