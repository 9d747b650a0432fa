// Reads what an approver needs: every changed path, and all the measures of the patch.

import assert from "node:assert/strict";

import { button, page, region, startRun, takeScreenshots, waitForText } from "./page.mjs";

export async function paths() {
  await startRun();
  await button("Approve and publish").waitFor();

  const summaries = await region("Diff").locator("summary").allTextContents();
  assert.deepEqual(summaries, [
    "calc.py +1 −1",
    "latest symbolic link +1 −1",
    "my b/café notes.txt added +1 −0",
    "old name.txt→ new name.txt renamed +0 −0",
    "run me.sh plain file → executable +0 −0",
    "tests/test_calc.py +3 −0",
  ]);
  await takeScreenshots("paths");
}

export async function measures() {
  await page.getByLabel("Challenge the patch").check();
  await startRun();
  await button("Approve and publish").waitFor();

  await waitForText("lint", region("Checks"));
  await waitForText("test_wrong", region("Challenge"));
  await waitForText("2 != 3", region("Challenge"));
  await waitForText("./ with unittest", region("Provenance"));
  await waitForText("Not shown, or in doubt", region("Evidence"));

  const rowAfterLine = region("Diff").locator("tr:has-text('+    return a < 3') + tr");
  await waitForText("A mutant survives", rowAfterLine);
  await takeScreenshots("measures");
}
