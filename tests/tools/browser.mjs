// Drives the dashboard for tests/server/browser.rs. Usage: browser.mjs SCENARIO URL

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";

const { chromium } = await import(process.env.PLAYWRIGHT);
const [scenario, url] = process.argv.slice(2);
const MARKUP = "<img src=x onerror=alert(1)>";
const [WIDE, NARROW] = [{ width: 1280, height: 860 }, { width: 375, height: 760 }];

const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args });
const page = await browser.newPage({ viewport: WIDE });
page.setDefaultTimeout(90_000);
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security|Trusted/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => page.url().startsWith(url) && !request.url().startsWith("http://127.0.0.1:") && faults.push(request.url()));

const see = (text, within = page) => within.getByText(text).first().waitFor();
const region = (name) => page.getByRole("region", { name, exact: true });
const press = (name) => page.getByRole("button", { name }).click();

/** Light and wide, then dark and narrow, where nothing may stick out. */
async function photograph(name) {
  await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize(NARROW);
  await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-narrow.png`, fullPage: true });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), NARROW.width, name);
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(WIDE);
}

async function paste(issue) {
  await page.getByLabel("Issue").fill(issue);
  await page.keyboard.press("Enter");
}

async function logIn(provider, account) {
  await page.getByRole("link", { name: `Continue with ${provider}` }).click();
  await page.getByRole("button").filter({ hasText: account }).first().click();
}

const scenarios = {
  async approve() {
    await paste("banana");
    await see("does not name an issue");
    await paste("https://github.com/octo/calc/issues/42");
    await see("Step 2 of 2", region("Activity"));
    await see("Use + in add()", region("Plan"));
    await see("test_add", region("Diff"));
    await page.locator("[aria-current=step]", { hasText: "Execute" }).waitFor();
    await photograph("running");
    writeFileSync("seen-live", "");

    const approve = page.getByRole("button", { name: "Approve and publish" });
    await approve.waitFor();
    await see("AssertionError: -1 != 5", region("Evidence"));
    await page.locator("tr.good", { hasText: "return a + b" }).waitFor();
    assert.equal(await region("Tokens per call").getByRole("img").count(), 7);
    await see("Execute", region("Cost per stage"));
    await photograph("approval");
    await approve.focus();
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "View the pull request" }).waitFor();
    await photograph("published");

    await page.getByRole("link", { name: "All runs" }).click();
    await paste("octo/calc#7");
    await see("GitHub answered 404", region("Outcome"));
    await region("Outcome").getByText("Details").click();
    await see("Check the name and the number");
    await photograph("error");

    await page.goto(url);
    await see("from the command line");
    await photograph("home");
    await page.getByLabel("Status").selectOption("declined");
    await region("Runs").getByText("octo/calc#42").waitFor({ state: "detached" });
    await region("Runs").getByRole("link").click();
    await see("meant to round", region("Outcome"));
    await press("Dark theme");
    await page.reload();
    await page.getByRole("button", { name: "Light theme" }).waitFor();
  },

  async reject() {
    await see("No runs yet");
    await photograph("empty");
    await page.getByLabel("Attempts").selectOption("2");
    await paste("octo/calc#42");
    await see("chosen", region("Attempts"));
    for (const name of ["Plan", "Evidence", "Diff"]) await see(MARKUP, region(name));
    await see("a‹U+202E›b", region("Diff"));
    await photograph("attempts");
    await press("Reject");
    await see("It was rejected.");
    await region("Attempts").getByRole("link").first().click();
    await see(MARKUP, region("Activity"));
    assert.equal(await page.locator("main img").count(), 0);
  },

  async login() {
    await see("Continue with GitHub");
    await photograph("login");
    for (const [provider, account, problem] of [["GitHub", "stranger", "not on this"], ["Google", "b@other", "not on this"], ["Google", "c@team", "did not work"]]) {
      await logIn(provider, account);
      await see(problem);
    }
    for (const [provider, account] of [["GitHub", "octo"], ["Google", "a@team.example"]]) {
      await logIn(provider, account);
      await see("No runs yet");
      await see(account, page.getByRole("navigation"));
      await press("Log out");
    }
    for (const [token, text] of [["guess", "not the token"], ["the-token", "No runs yet"]]) {
      await page.getByLabel("API token").fill(token);
      await page.keyboard.press("Enter");
      await see(text);
    }
  },
};

try {
  await page.goto(url);
  await scenarios[scenario]();
  assert.deepEqual(faults, []);
  console.log("done");
} catch (error) {
  console.error(faults, await page.locator("body").innerText());
  throw error;
} finally {
  await browser.close();
}
