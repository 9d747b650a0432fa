// The entry point. It fills the top bar, and shows the login page, the home page or a run's page.

import { getJson, postJson } from "./api.js";
import { element } from "./dom.js";
import { errorBox, showErrorsIn } from "./errors.js";
import { homePage } from "./home.js";
import { loginPage, restoreWantedAddress } from "./login.js";
import { runPage } from "./run.js";
import { restoreTheme, themeButton } from "./theme.js";

const RUN_PAGE_PATH = /^\/runs\/([^/]+)$/;

const page = document.getElementById("page");
const accountBar = document.getElementById("account");

function main() {
  restoreTheme();
  const apiLink = element("a.wide-only", { href: "/openapi.json" }, "API");
  accountBar.append(apiLink, themeButton());

  const loadError = errorBox();
  page.replaceChildren(loadError);
  showErrorsIn(loadError, showPage);
}

async function showPage() {
  const { user, logins: loginMethods } = await getJson("/auth/me");
  if (!user) {
    page.replaceChildren(loginPage(loginMethods));
    return;
  }
  if (loginMethods.length > 0) {
    restoreWantedAddress();
    showAccount(user);
  }
  const runId = location.pathname.match(RUN_PAGE_PATH)?.[1];
  const sections = runId ? runPage(runId) : homePage();
  page.replaceChildren(...sections);
}

/** `user` has the form "method:name". */
function showAccount(user) {
  const name = user.split(":")[1];
  accountBar.append(
    element("span.quiet.wide-only", null, name),
    element("button.small", { onclick: logOut }, "Log out"),
  );
}

async function logOut() {
  await postJson("/auth/logout");
  location.assign("/");
}

main();
