// Logs in with GitHub, with Google and with the token.

import { button, link, page, serverUrl, submitField, takeScreenshots, waitForText } from "./page.mjs";

/** Starts a login, and picks an account on the emulated provider's page. */
async function logIn(provider, account) {
  await link(`Continue with ${provider}`).click();
  await page.getByRole("button").filter({ hasText: account }).first().click();
}

export async function login() {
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
    // The login leads back to the address that the user came for.
    await page.goto(`${serverUrl}/?q=wanted`);
    await logIn(provider, account);
    await waitForText("No run matches");
    await waitForText(account, page.getByRole("navigation"));
    await button("Log out").click();
    await waitForText("Continue with GitHub");
  }

  await submitField("API token", "guess");
  await waitForText("not the token");
  await submitField("API token", "the-token");
  await waitForText("No runs yet");
}
