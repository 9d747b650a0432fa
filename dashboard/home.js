// Starting a run, the server at a glance, and past runs.

import { attempt, get, post, repeat } from "./api.js";
import { columns } from "./charts.js";
import { card, h, slot, table } from "./dom.js";
import { ago, badge, count, duration, money, statusOf, subject, title, words } from "./format.js";

const STATES = ["queued", "running", "awaiting_approval"];
const STATUSES = ["running", "queued", "awaiting_approval", "verified", "unverified", "failed", "declined", "error"];
const PAGE = 25;

function startForm() {
  const issue = h("input", { required: true, autofocus: true, "aria-label": "Issue", placeholder: "https://github.com/owner/repo/issues/42" });
  const confirm = h("input", { type: "checkbox", checked: true });
  const attempts = h("select.small", null, [1, 2, 3, 4].map((number) => h("option", null, number)));
  const problem = h("p.problem", { role: "alert" });
  const submit = (event) => {
    event.preventDefault();
    attempt(problem, async () => {
      const run = await post("/run", { issue: issue.value, confirm: confirm.checked, attempts: Number(attempts.value) });
      location.assign(`/runs/${run.run_id}`);
    });
  };
  return h(
    "form.card.start",
    { onsubmit: submit },
    h("h1", null, "Turn an issue into a tested pull request"),
    h("div.field", null, issue, h("button.primary", null, "Start a run")),
    h("div.row.quiet", null, h("label", null, confirm, "Ask me before publishing"), h("label", null, "Attempts", attempts)),
    problem,
  );
}

function overview({ runs, days, spent_today: spent, limits }) {
  const tile = (label, value, note) => h("div.card.tile", null, h("span.quiet", null, label), h("strong", null, value), h("span.quiet", null, note));
  const among = (counts, ...statuses) => statuses.reduce((sum, status) => sum + (counts[status] ?? 0), 0);
  const results = days.map(({ date, runs: own }) => {
    const named = [among(own, "verified"), among(own, "unverified"), among(own, "failed", "error")];
    return { label: date, values: [...named, among(own, ...Object.keys(own)) - named[0] - named[1] - named[2]] };
  });
  const series = [["Verified", "good"], ["Unverified", "notice"], ["Failed", "bad"], ["Other", "faint"]];
  return [
    h(
      "div.tiles",
      null,
      tile("Running", `${among(runs, "running")} of ${limits.workers}`, `${among(runs, "queued")} queued`),
      tile("Awaiting approval", among(runs, "awaiting_approval"), "not published yet"),
      tile("Verified", count(among(runs, "verified")), `of ${count(among(runs, ...Object.keys(runs)))} runs`),
      tile("Spent today", money(spent), `of ${money(limits.daily_spend)}`),
    ),
    Object.keys(runs).length > 0 &&
      h(
        "div.pair",
        null,
        card("Runs a day", columns(series, results, count)),
        card("Cost a day", columns([["Cost", "accent"]], days.map((day) => ({ label: day.date, values: [day.cost_usd] })), money)),
      ),
  ];
}

function runRow(run) {
  const kind = run.kind === "follow_up" ? " · follow-up" : "";
  const origin = { cli: "the command line", api: "the API", webhook: "GitHub" }[run.origin];
  return h(
    "tr",
    null,
    h("td", null, h("a", { href: `/runs/${run.run_id}` }, title(run)), h("div.quiet", null, `${subject(run)}${kind} · from ${origin}`)),
    h("td", null, badge(statusOf(run))),
    h("td.number.wide-only", null, duration(run.seconds)),
    h("td.number.wide-only", null, run.tokens ? money(run.cost_usd) : "–"),
    h("td.number.quiet.wide-only", null, run.age),
  );
}

function runList() {
  const search = h("input.small", { type: "search", placeholder: "Search", "aria-label": "Search runs" });
  const status = h("select.small", { "aria-label": "Status" }, h("option", { value: "" }, "Any status"));
  status.append(...STATUSES.map((value) => h("option", { value }, words(value))));
  const problem = h("p.problem", { role: "alert" });
  const rows = slot((runs, isFiltered) => {
    if (!runs.length) return h("p.quiet", null, isFiltered ? "No run matches." : "No runs yet. Paste an issue's URL above.");
    return table("runs", ["Run", "Status", "Time.number.wide-only", "Cost.number.wide-only", "Started.number.wide-only"], runs.map(runRow));
  });
  // The last run of each newer page.
  let [trail, next, newest] = [[], null, 0];
  const load = () =>
    attempt(problem, async () => {
      const [query, own] = [new URLSearchParams({ limit: PAGE, q: search.value, [STATES.includes(status.value) ? "state" : "verdict"]: status.value }), ++newest];
      if (trail.length) query.set("before", trail.at(-1));
      const page = await get(`/runs?${query}`);
      if (own !== newest) return;
      [next, newer.hidden, older.hidden] = [page.next, !trail.length, !page.next];
      rows.show(page.runs.map((run) => ({ ...run, age: ago(run.created) })), Boolean(search.value || status.value));
    });
  const turnTo = (newTrail) => {
    trail = newTrail;
    load();
  };
  const newer = h("button.small", { hidden: true, onclick: () => turnTo(trail.slice(0, -1)) }, "Newer");
  const older = h("button.small", { hidden: true, onclick: () => turnTo([...trail, next]) }, "Older");
  repeat(3, load, () => !rows.contains(document.activeElement));
  const filters = h("div.row", { oninput: () => turnTo([]) }, search, status);
  return h("section.card", { "aria-label": "Runs" }, h("div.row.spread", null, h("h2", null, "Runs"), filters), problem, rows, h("div.row", null, newer, older));
}

export function homePage() {
  const summary = slot(overview);
  // The list says so if the server is away.
  repeat(3, () => get("/summary").then(summary.show, () => {}));
  return [startForm(), summary, runList()];
}
