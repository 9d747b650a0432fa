// Clicks through the dashboard for tests/server/browser.rs, and prints "done" if all is well.
//
// Usage: browser.mjs SCENARIO URL
//
// PLAYWRIGHT is the path of Playwright's module, CHROMIUM is the path of the browser, and
// SCREENSHOTS is the folder for screenshots.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

const { chromium } = await import(process.env.PLAYWRIGHT);
const [scenario, serverUrl] = process.argv.slice(2);

// The fake model and the fake GitHub put this in their text. The page must show it as text.
const MARKUP = "<img src=x onerror=alert(1)>";
const DESKTOP_VIEWPORT = { width: 1280, height: 860 };
const PHONE_VIEWPORT = { width: 375, height: 760 };
const STEP_TIMEOUT_MS = 90_000;

// No host name resolves, so the browser can reach only loopback.
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
const page = await browser.newPage({ viewport: DESKTOP_VIEWPORT });
page.setDefaultTimeout(STEP_TIMEOUT_MS);

// A script error, a breach of the security policy or a request to another host fails any scenario.
const pageProblems = [];
page.on("pageerror", (error) => pageProblems.push(error.message));
page.on("console", (message) => {
  if (/Content Security|Trusted/.test(message.text())) {
    pageProblems.push(message.text());
  }
});
page.on("request", (request) => {
  const isOnDashboard = page.url().startsWith(serverUrl);
  const isToLoopback = request.url().startsWith("http://127.0.0.1:");
  if (isOnDashboard && !isToLoopback) {
    pageProblems.push(request.url());
  }
});

const waitForText = (text, within = page) => within.getByText(text).first().waitFor();
const region = (name) => page.getByRole("region", { name, exact: true });
const button = (name) => page.getByRole("button", { name });
const link = (name) => page.getByRole("link", { name });

/**
 * Saves the page as it looks on a desktop in the light theme, and on a phone in the dark theme.
 * On the phone, nothing may be wider than the screen.
 */
async function takeScreenshots(name) {
  const pathPrefix = `${process.env.SCREENSHOTS}/${name}`;
  await page.screenshot({ path: `${pathPrefix}.png`, fullPage: true });

  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize(PHONE_VIEWPORT);
  await page.screenshot({ path: `${pathPrefix}-narrow.png`, fullPage: true });
  const pageWidth = await page.evaluate(() => document.documentElement.scrollWidth);
  assert.equal(pageWidth, PHONE_VIEWPORT.width, name);

  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(DESKTOP_VIEWPORT);
}

/** Types into the field with this label, and submits its form from the keyboard. */
async function submitField(label, text) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

/** Starts a login, and picks an account on the emulated provider's page. */
async function logIn(provider, account) {
  await link(`Continue with ${provider}`).click();
  await page.getByRole("button").filter({ hasText: account }).first().click();
}

async function approveScenario() {
  await submitField("Issue", "banana");
  await waitForText("does not name an issue");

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
  await region("Outcome").getByText("Details").click();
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

async function rejectScenario() {
  await waitForText("No runs yet");
  await takeScreenshots("empty");

  // Markup shows as text, and a character that reverses text shows as its code point.
  await page.getByLabel("Attempts").selectOption("2");
  await submitField("Issue", "octo/calc#42");
  await waitForText("chosen", region("Attempts"));
  for (const name of ["Plan", "Evidence", "Diff"]) {
    await waitForText(MARKUP, region(name));
  }
  await waitForText("a‹U+202E›b", region("Diff"));
  await takeScreenshots("attempts");

  await button("Reject").click();
  await waitForText("It was rejected.");

  // Markup also shows as text on the page of a single attempt.
  await region("Attempts").getByRole("link").first().click();
  await waitForText(MARKUP, region("Activity"));
  assert.equal(await page.locator("main img").count(), 0);
}

async function loginScenario() {
  await waitForText("Continue with GitHub");
  await takeScreenshots("login");

  const refusedLogins = [
    { provider: "GitHub", account: "stranger", message: "not on this" },
    { provider: "Google", account: "b@other", message: "not on this" },
    // This address is in the allowed domain, but Google has not verified it.
    { provider: "Google", account: "c@team", message: "did not work" },
  ];
  for (const { provider, account, message } of refusedLogins) {
    await logIn(provider, account);
    await waitForText(message);
  }

  const allowedLogins = [
    { provider: "GitHub", account: "octo" },
    { provider: "Google", account: "a@team.example" },
  ];
  for (const { provider, account } of allowedLogins) {
    await logIn(provider, account);
    await waitForText("No runs yet");
    await waitForText(account, page.getByRole("navigation"));
    await button("Log out").click();
  }

  await submitField("API token", "guess");
  await waitForText("not the token");
  await submitField("API token", "the-token");
  await waitForText("No runs yet");
}

const scenarios = { approve: approveScenario, reject: rejectScenario, login: loginScenario };

try {
  await page.goto(serverUrl);
  await scenarios[scenario]();
  assert.deepEqual(pageProblems, []);
  console.log("done");
} catch (error) {
  console.error(pageProblems, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
