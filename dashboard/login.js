// The login page.

import { postJson } from "./api.js";
import { element } from "./dom.js";
import { errorBox, showErrorsIn } from "./errors.js";

// When a login through GitHub or Google fails, the server redirects to "/?login=" and one of these.
const FAILURE_MESSAGES = new Map([
  ["refused", "That account is not on this server's list. Ask whoever runs it to add you."],
  ["expired", "The login was cancelled or took too long. Try again."],
  ["failed", "The login did not work. The server's log has the cause."],
]);

// A provider always sends the user back to "/", so the address that they came for is kept here.
const WANTED_ADDRESS_KEY = "wanted-address";

/** Puts back the address at which the user was asked to log in, if there is one. */
export function restoreWantedAddress() {
  const address = sessionStorage.getItem(WANTED_ADDRESS_KEY);
  sessionStorage.removeItem(WANTED_ADDRESS_KEY);
  if (address) {
    history.replaceState(null, "", address);
  }
}

/** Builds the page for the server's login `methods`, which are "github", "google" and "token". */
export function loginPage(methods) {
  const failure = new URLSearchParams(location.search).get("login");
  if (!failure) {
    sessionStorage.setItem(WANTED_ADDRESS_KEY, location.href);
  }
  const loginError = errorBox(FAILURE_MESSAGES.get(failure));
  return element(
    "section.card.login",
    null,
    element("h1", null, "Log in"),
    element("p.quiet", null, "Start runs, watch them, and approve their pull requests."),
    methods.includes("github") && providerLink("github", "GitHub"),
    methods.includes("google") && providerLink("google", "Google"),
    methods.includes("token") && tokenForm(loginError),
    loginError,
  );
}

function providerLink(method, providerName) {
  return element("a.button.primary", { href: `/auth/${method}` }, `Continue with ${providerName}`);
}

function tokenForm(loginError) {
  const tokenInput = element("input", {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "current-password",
  });

  async function logIn() {
    await postJson("/auth/token", { token: tokenInput.value });
    location.assign(location.pathname);
  }

  function onSubmit(event) {
    event.preventDefault();
    showErrorsIn(loginError, logIn);
  }

  return element(
    "form",
    { onsubmit: onSubmit },
    element("label.quiet", { for: "token" }, "API token"),
    tokenInput,
    element("button", null, "Log in with the token"),
  );
}
