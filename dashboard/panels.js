// The parts of a run's page that show its course and what it spent.

import { bars, columns } from "./charts.js";
import { card, h } from "./dom.js";
import { count, duration, money, tone, words } from "./format.js";

const STAGES = { preflight: "Preflight", read_issue: "Issue", load_context: "Context", plan: "Plan", execute_step: "Execute", test: "Test", review: "Review", publish: "Publish" };

/** `status` colours the stage that the run is at. Attempts plan and review in runs of their own. */
export function graph(stages, status, hasAttempts) {
  const known = stages.filter(({ stage }) => stage in STAGES);
  const last = known.at(-1)?.stage;
  const atLast = { running: ["accent", ""], queued: ["accent", ""], awaiting_approval: ["notice", "?"], verified: ["good", "✓"], unverified: ["good", "✓"], planned: ["good", "✓"] };
  const node = ([stage, name]) => {
    const visits = known.filter((own) => own.stage === stage);
    const order = Object.keys(STAGES);
    const isPassed = visits.length > 0 || (hasAttempts && order.indexOf(stage) < order.indexOf(last));
    const [colour, mark] = stage === last ? (atLast[status] ?? [tone(status) === "bad" ? "bad" : "notice", "×"]) : isPassed ? ["good", "✓"] : ["neutral", ""];
    const cycles = new Set(visits.map((own) => own.cycle).filter(Boolean)).size;
    const current = stage === last && status === "running" && "step";
    return h(`li.${colour}`, { "aria-current": current }, h("span.node", { "aria-hidden": "true" }, mark), name, cycles > 1 && h("span.quiet", null, `${cycles} cycles`));
  };
  return h("section.card", null, h("ol.graph", { "aria-label": "Stages" }, Object.entries(STAGES).map(node)));
}

/** `step` is the one under way, from 1. */
export function planCard(plan, step) {
  const item = (text, at) => {
    const [colour, mark] = at + 1 < step ? ["good", "✓"] : at + 1 === step ? ["accent", "→"] : ["neutral", "○"];
    return h(`li.${colour}`, null, h("span.mark", null, mark), text);
  };
  return plan && card("Plan", h("p.prose", null, plan.summary), h("ol.steps", null, plan.steps.map(item)));
}

function byStage(stages, measure, format) {
  const total = (stage) => stages.filter((own) => own.stage === stage).reduce((sum, own) => sum + measure(own), 0);
  const rows = Object.entries(STAGES).map(([stage, label]) => ({ label, value: total(stage), text: format(total(stage)) }));
  return bars(rows.filter((row) => row.value > 0));
}

/** `calls` are the usage of each reply. */
export function spendingCards(stages, usage, calls) {
  const series = [["Cached", "faint"], ["New", "accent"], ["Output", "good"]];
  const point = (call, at) => ({ label: `Call ${at + 1}`, values: [call.cached_tokens, call.input_tokens - call.cached_tokens, call.output_tokens] });
  return [
    stages.length > 0 && card("Time per stage", byStage(stages, (own) => own.seconds, duration)),
    calls.length > 0 && card("Tokens per call", columns(series, calls.map(point).slice(-60), count)),
    usage?.cost_usd > 0 && card("Cost per stage", byStage(stages, (own) => own.usage.cost_usd ?? 0, money)),
  ];
}

export function attemptsCard(attempts) {
  const row = (attempt, at) => ({
    label: h("a", { href: `/runs/${attempt.run_id}` }, `${at + 1}. ${words(attempt.status)}${attempt.chosen ? ", chosen" : ""}`),
    value: attempt.changed_lines,
    text: `${attempt.changed_lines} lines`,
    tone: tone(attempt.status),
  });
  const note = "The best passes the most of the others' tests, and then changes the fewest lines.";
  return attempts && card("Attempts", bars(attempts.map(row)), h("p.quiet", null, note));
}
