// Follows a run from its start to its approval or rejection, through every part of the dashboard.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

import {
  MARKUP,
  button,
  link,
  page,
  region,
  serverUrl,
  submitField,
  takeScreenshots,
  waitForText,
} from "./page.mjs";

export async function approve() {
  await submitField("Issue", "banana");
  await waitForText("does not name an issue. Paste an issue's URL");

  // The run shows live. Its model waits in the second step until the file `seen-live` exists.
  await submitField("Issue", "https://github.com/octo/calc/issues/42");
  await waitForText("Step 2 of 2", region("Activity"));
  await waitForText("Use + in add()", region("Plan"));
  await waitForText("test_add", region("Diff"));
  await page.locator("[aria-current=step]", { hasText: "Execute" }).waitFor();
  await takeScreenshots("running");
  writeFileSync("seen-live", "");

  // The finished run shows its evidence, and a bar for each of the model's seven replies.
  const approveButton = button("Approve and publish");
  await approveButton.waitFor();
  await waitForText("AssertionError: -1 != 5", region("Evidence"));
  await page.locator("tr.good", { hasText: "return a + b" }).waitFor();
  assert.equal(await region("Tokens per call").getByRole("img").count(), 7);
  await waitForText("Execute", region("Cost per stage"));
  await takeScreenshots("approval");

  // It can be approved from the keyboard.
  await approveButton.focus();
  await page.keyboard.press("Enter");
  await link("View the pull request").waitFor();
  await takeScreenshots("published");

  // A run on an issue that does not exist shows the error and the hint.
  await link("All runs").click();
  await submitField("Issue", "octo/calc#7");
  await waitForText("GitHub answered 404", region("Outcome"));
  await waitForText("Check the name and the number");
  await takeScreenshots("error");

  // The list has the declined run from the command line, and can be filtered down to it.
  await page.goto(serverUrl);
  await waitForText("from the command line");
  await takeScreenshots("home");
  await page.getByLabel("Status").selectOption("declined");
  await region("Runs").getByText("octo/calc#42").waitFor({ state: "detached" });
  await region("Runs").getByRole("link").click();
  await waitForText("meant to round", region("Outcome"));

  // The choice of theme survives a reload.
  await button("Dark theme").click();
  await page.reload();
  await button("Light theme").waitFor();
}

export async function reject() {
  await waitForText("No runs yet");
  await takeScreenshots("empty");

  // Markup shows as text, and a character that reverses text shows as its code point.
  await page.getByLabel("Attempts").selectOption("2");
  await submitField("Issue", "octo/calc#42");
  await waitForText("chosen", region("Attempts"));
  for (const name of ["Plan", "Evidence", "Diff"]) {
    await waitForText(MARKUP, region(name));
  }
  await waitForText("a‹U+202E›b‹U+3164›", region("Diff"));
  await takeScreenshots("attempts");

  await button("Reject").click();
  await button("Reject the change").click();
  await waitForText("It was rejected.");

  // Markup also shows as text on the page of a single attempt.
  await region("Attempts").getByRole("link").first().click();
  await waitForText(MARKUP, region("Activity"));
  assert.equal(await page.locator("main img").count(), 0);
}
