// One run, live: the journal's events draw its course, and each is a reason to ask for its state again.

import { activity } from "./activity.js";
import { attempt, get, getText, post, repeat } from "./api.js";
import { diffCard } from "./diff.js";
import { card, h, slot, webLink } from "./dom.js";
import { evidenceCard } from "./evidence.js";
import { badge, count, duration, money, statusOf, subject, title, tone } from "./format.js";
import { attemptsCard, graph, planCard, spendingCards } from "./panels.js";

function heading(run) {
  const spent = run.tokens > 0 && [`${count(run.tokens)} tokens`, run.cost_usd == null ? "cost unknown" : money(run.cost_usd)];
  const facts = [subject(run), run.seconds > 0 && duration(run.seconds), spent, run.run_id].flat().filter(Boolean);
  return h("div", null, h("div.row", null, h("h1", null, title(run)), badge(statusOf(run))), h("p.quiet.prose", null, facts.join(" · ")));
}

/** Where the run stands, with what can be done about it. */
function standing({ status, reason, hint, url, isOurs }, decide) {
  const button = (name, decision, label) => isOurs && h(name, { onclick: () => decide(decision) }, label);
  const [first, ...rest] = (reason ?? "").split("\n");
  const cancel = button("button", "cancel", "Cancel");
  const [text, ...actions] = {
    queued: ["It waits for a free worker, within the day's spending limit.", cancel],
    running: ["It is under way. Nothing is published until the tests have been measured.", cancel],
    interrupted: ["Its process was stopped. `patchproof runs resume` goes on with it."],
    awaiting_approval: [`${first} Nothing is published until you approve.`, button("button", "reject", "Reject"), button("button.primary", "approve", "Approve and publish")],
  }[status] ?? [first, ["error", "cancelled"].includes(status) && button("button", "resume", "Resume"), webLink(url, "a.button.primary", "View the pull request")];
  const detail = [...rest, hint && `Next: ${hint}`].filter(Boolean).join("\n");
  return h(
    `section.card.callout.${tone(status)}`,
    { "aria-label": "Outcome" },
    h("div.row.spread", null, h("p.prose", { role: "status" }, text.charAt(0).toUpperCase() + text.slice(1)), h("div.row", null, actions)),
    detail && status !== "awaiting_approval" && h("details", null, h("summary", null, "Details"), h("pre", null, detail)),
  );
}

export function runPage(runId) {
  const path = `/run/${runId}`;
  const [problem, refusal] = [h("p.problem", { role: "alert" }), h("p.problem", { role: "alert" })];
  const decide = (decision) => attempt(refusal, () => post(`${path}/${decision}`).then(decision === "resume" ? () => location.reload() : refresh));
  const [head, state, stages, plan] = [slot(heading), slot((facts) => standing(facts, decide)), slot(graph), slot(planCard)];
  const [evidence, diff, spending, attempts] = [slot(evidenceCard), slot(diffCard), slot(spendingCards), slot(attemptsCard)];
  const [lines, course] = [activity(), { plan: null, step: 0, calls: [] }];
  const body = h("div.layout", { hidden: true }, h("div.stack", null, evidence, diff, card("Activity", lines)), h("div.stack", null, plan, attempts, spending));
  let [hasNews, askedAt, isDone] = [true, 0, false];

  function refresh() {
    [hasNews, askedAt] = [false, Date.now()];
    return attempt(problem, async () => {
      const [run, patch] = await Promise.all([get(path), getText(`${path}/diff`)]);
      const status = statusOf(run);
      [isDone, body.hidden, document.title] = [run.state === "done", false, `${title(run)} · Patchproof`];
      head.show(run);
      state.show({ status, reason: run.reason, hint: status === run.result?.status && run.result.hint, url: run.pr_url, isOurs: run.origin !== "cli" });
      stages.show(run.stages, status, course.hasAttempts);
      plan.show(course.plan ?? run.result?.plan, course.plan ? course.step : Number.MAX_SAFE_INTEGER);
      evidence.show(run.evidence);
      diff.show(patch, `${path}/diff`);
      spending.show(run.stages, run.usage, course.calls);
      attempts.show(run.result?.attempts);
    });
  }

  let [source, position, hasEnded] = [null, 0, false];
  const onEvent = ({ data, lastEventId }) => {
    if (Number(lastEventId) <= position) return;
    position = Number(lastEventId);
    const event = JSON.parse(data);
    if (event.event === "planned") Object.assign(course, { plan: event.plan, step: 0 });
    if (event.event === "step_started") course.step = event.number;
    if (event.event === "reflected") course.step = event.steps.length + 1;
    if (event.event === "replied") course.calls.push(event.reply.usage);
    if (event.event === "spent") course.hasAttempts = true;
    lines.add(event);
    hasNews = true;
  };
  // A browser has six connections to a server, which hidden tabs would use up.
  const listen = () => {
    source?.close();
    if (document.hidden || hasEnded) return;
    source = Object.assign(new EventSource(`${path}/events`), { onmessage: onEvent });
    source.addEventListener("end", () => {
      [hasNews, hasEnded] = [true, true];
      source.close();
    });
  };
  document.addEventListener("visibilitychange", listen);
  listen();
  // The queue can change without an event.
  repeat(0.3, refresh, () => hasNews || (!isDone && Date.now() - askedAt > 1500));
  return [h("a.quiet", { href: "/" }, "← All runs"), head, problem, refusal, state, stages, body];
}
