// Chooses the page, and draws the bar above it.

import { attempt, get, post } from "./api.js";
import { h } from "./dom.js";
import { homePage } from "./home.js";
import { loginPage } from "./login.js";
import { runPage } from "./run.js";

function themeButton() {
  const [root, system] = [document.documentElement, matchMedia("(prefers-color-scheme: dark)")];
  const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
  const label = () => (isDark() ? "Light theme" : "Dark theme");
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  const flip = ({ target }) => {
    localStorage.theme = root.dataset.theme = isDark() ? "light" : "dark";
    target.textContent = label();
  };
  const button = h("button.small", { onclick: flip }, label());
  system.addEventListener("change", () => (button.textContent = label()));
  return button;
}

const [page, account, problem] = [document.getElementById("page"), document.getElementById("account"), h("p.problem", { role: "alert" })];
account.append(h("a.wide-only", { href: "/openapi.json" }, "API"), themeButton());
page.replaceChildren(problem);
attempt(problem, async () => {
  const { user, logins } = await get("/auth/me");
  if (!user) return page.replaceChildren(loginPage(logins));
  if (logins.length) {
    const logOut = () => post("/auth/logout").then(() => location.assign("/"));
    account.append(h("span.quiet.wide-only", null, user.split(":")[1]), h("button.small", { onclick: logOut }, "Log out"));
  }
  const [, runId] = location.pathname.match(/^\/runs\/([^/]+)$/) ?? [];
  page.replaceChildren(...(runId ? runPage(runId) : homePage()));
});
