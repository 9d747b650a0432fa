// Searches, filters and pages a list of 30 declined runs, on the issues from 100 up.

import assert from "node:assert/strict";

import { button, page, region, waitForText } from "./page.mjs";

async function waitForRows(count) {
  await page.waitForFunction((count) => {
    return document.querySelectorAll("table.runs tbody tr").length === count;
  }, count);
}

export async function backToTheList() {
  await page.getByLabel("Search runs").fill("calc");
  await page.getByLabel("Status").selectOption("declined");
  await button("Older").click();
  await waitForRows(5);

  await region("Runs").getByRole("link").first().click();
  await region("Outcome").waitFor();
  await page.goBack();
  await page.reload();

  await waitForRows(5);
  assert.equal(await page.getByLabel("Search runs").inputValue(), "calc");
  assert.equal(await page.getByLabel("Status").inputValue(), "declined");
  await button("Newer").click();
  await waitForRows(25);
}

export async function search() {
  const href = await region("Runs").getByRole("link").first().getAttribute("href");
  const runId = href.split("/").at(-1);
  const searches = [
    ["calc#107", 1],
    ["Octo/Calc#107", 1],
    ["https://github.com/octo/calc/issues/107#issuecomment-1", 1],
    [runId, 1],
    [runId.slice(-6), 1],
    ["ÜBERLAUF", 25],
  ];

  for (const [text, count] of searches) {
    // A number that only begins another finds nothing, and so also empties the list.
    await page.getByLabel("Search runs").fill("calc#10");
    await waitForText("No run matches");
    await page.getByLabel("Search runs").fill(text);
    await waitForRows(count);
  }
}
