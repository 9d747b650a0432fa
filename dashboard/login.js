// The ways in that the server has.

import { attempt, post } from "./api.js";
import { h } from "./dom.js";

const PROBLEMS = new Map([
  ["refused", "That account is not on this server's list. Ask whoever runs it to add you."],
  ["expired", "The login was cancelled or took too long. Try again."],
  ["failed", "The login did not work. The server's log has the cause."],
]);

export function loginPage(ways) {
  const problem = h("p.problem", { role: "alert" }, PROBLEMS.get(new URLSearchParams(location.search).get("login")));
  const token = h("input", { id: "token", type: "password", required: true, autocomplete: "current-password" });
  const submit = (event) => {
    event.preventDefault();
    attempt(problem, () => post("/auth/token", { token: token.value }).then(() => location.assign(location.pathname)));
  };
  const provider = (way, name) => ways.includes(way) && h("a.button.primary", { href: `/auth/${way}` }, `Continue with ${name}`);
  return h(
    "section.card.login",
    null,
    h("h1", null, "Log in"),
    h("p.quiet", null, "Start runs, watch them, and approve their pull requests."),
    provider("github", "GitHub"),
    provider("google", "Google"),
    ways.includes("token") &&
      h("form", { onsubmit: submit }, h("label.quiet", { for: "token" }, "API token"), token, h("button", null, "Log in with the token")),
    problem,
  );
}
