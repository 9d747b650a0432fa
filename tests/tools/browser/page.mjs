// Opens the page that every scenario works on, and has the steps that scenarios share.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";

const { chromium } = await import(process.env.PLAYWRIGHT);
export const serverUrl = process.env.SERVER_URL;

// The fake model and the fake GitHub put this in their text. The page must show it as text.
export const MARKUP = "<img src=x onerror=alert(1)>";
const DESKTOP_VIEWPORT = { width: 1280, height: 860 };
const PHONE_VIEWPORT = { width: 375, height: 760 };
const STEP_TIMEOUT_MS = 90_000;

// No host name resolves, so the browser can reach only loopback.
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
export const page = await browser.newPage({ viewport: DESKTOP_VIEWPORT });
page.setDefaultTimeout(STEP_TIMEOUT_MS);

// A script error, a breach of the security policy or a request to another host fails any scenario.
export const pageProblems = [];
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

export const waitForText = (text, within = page) => within.getByText(text).first().waitFor();
export const region = (name) => page.getByRole("region", { name, exact: true });
export const button = (name) => page.getByRole("button", { name, exact: true });
export const link = (name) => page.getByRole("link", { name });

/**
 * Saves the page as it looks on a desktop in the light theme, and on a phone in the dark theme.
 * On the phone, nothing may be wider than the screen.
 */
export async function takeScreenshots(name) {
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
export async function submitField(label, text) {
  await page.getByLabel(label).fill(text);
  await page.keyboard.press("Enter");
}

/** Starts a run on the fake GitHub's issue from the home page, and waits for the run's page. */
export async function startRun() {
  await submitField("Issue", "octo/calc#42");
  await page.waitForURL("**/runs/*");
}

/** Runs `patchproof` as the server's user would in a terminal. It must succeed. */
export async function runCommand(...words) {
  const options = { env: JSON.parse(process.env.PATCHPROOF_VARIABLES), stdio: ["ignore", 2, 2] };
  const [exitCode] = await once(spawn(process.env.PATCHPROOF, words, options), "exit");
  assert.equal(exitCode, 0);
}
