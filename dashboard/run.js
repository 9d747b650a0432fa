// A run's page. It follows the run's journal, and loads the run again after each new event.

import { createActivityList } from "./activity.js";
import { getJson, getText, postJson } from "./api.js";
import { attemptsCard } from "./attempts.js";
import { diffCard } from "./diff.js";
import { card, createSlot, element } from "./dom.js";
import { errorBox, showErrorsIn } from "./errors.js";
import { evidenceCard } from "./evidence.js";
import { formatCount, formatDuration, formatMoney } from "./format.js";
import { followJournal } from "./journal.js";
import { outcomeCard, outcomeOf } from "./outcome.js";
import { AFTER_LAST_STEP, planCard } from "./plan.js";
import { poll } from "./poll.js";
import { issueReference, runStatus, runTitle, statusBadge } from "./run-labels.js";
import { spendingCards } from "./spending.js";
import { stagesCard } from "./stages.js";

const REFRESH_SECONDS = 0.3;
// The queue can change a run without an event, so an unfinished run is also loaded this often.
const MAX_AGE_MILLISECONDS = 1500;

/** Builds the page's sections, and keeps them up to date. */
export function runPage(runId) {
  const runUrl = `/run/${runId}`;
  const diffUrl = `${runUrl}/diff`;
  const loadError = errorBox();
  const decisionError = errorBox();
  const slots = createSlots(diffUrl, decide);
  const activity = createActivityList();
  const columns = hiddenColumns(slots, activity);

  // These are the facts that come from the journal's events.
  const progress = { plan: null, currentStep: 0, callUsages: [], hasAttempts: false };
  let hasNewEvents = true;
  let lastRefreshTime = 0;
  let isDone = false;

  async function loadRun() {
    const [run, patch] = await Promise.all([getJson(runUrl), getText(diffUrl)]);
    isDone = run.state === "done";
    columns.hidden = false;
    document.title = `${runTitle(run)} · Patchproof`;
    showRun(slots, run, patch, progress);
  }

  function refresh() {
    hasNewEvents = false;
    lastRefreshTime = Date.now();
    return showErrorsIn(loadError, loadRun);
  }

  function isRefreshDue() {
    const isStale = !isDone && Date.now() - lastRefreshTime > MAX_AGE_MILLISECONDS;
    return hasNewEvents || isStale;
  }

  function decide(decision) {
    showErrorsIn(decisionError, async () => {
      await postJson(`${runUrl}/${decision}`);
      if (decision === "resume") {
        // The journal's stream has ended, and only a fresh page follows it again.
        location.reload();
      } else {
        await refresh();
      }
    });
  }

  followJournal(`${runUrl}/events`, {
    onEvent(event) {
      updateProgress(progress, event);
      activity.add(event);
      hasNewEvents = true;
    },
    onEnd() {
      hasNewEvents = true;
    },
  });
  poll(REFRESH_SECONDS, refresh, isRefreshDue);

  return [
    element("a.quiet", { href: "/" }, "← All runs"),
    slots.heading.node,
    loadError,
    decisionError,
    slots.outcome.node,
    slots.stages.node,
    columns,
  ];
}

function createSlots(diffUrl, decide) {
  return {
    heading: createSlot(runHeading),
    outcome: createSlot((outcome) => outcomeCard(outcome, decide)),
    stages: createSlot(stagesCard),
    plan: createSlot(planCard),
    evidence: createSlot(evidenceCard),
    diff: createSlot((patch) => diffCard(patch, diffUrl)),
    spending: createSlot(spendingCards),
    attempts: createSlot(attemptsCard),
  };
}

/** Builds the page's two columns, which stay hidden until the run has loaded. */
function hiddenColumns({ evidence, diff, plan, attempts, spending }, activity) {
  return element(
    "div.layout",
    { hidden: true },
    element("div.stack", null, evidence.node, diff.node, card("Activity", activity.node)),
    element("div.stack", null, plan.node, attempts.node, spending.node),
  );
}

function showRun(slots, run, patch, progress) {
  slots.heading.show(run);
  slots.outcome.show(outcomeOf(run));
  slots.stages.show(run.stages, runStatus(run), progress.hasAttempts);
  if (progress.plan) {
    slots.plan.show(progress.plan, progress.currentStep);
  } else {
    slots.plan.show(run.result?.plan, AFTER_LAST_STEP);
  }
  slots.evidence.show(run.evidence);
  slots.diff.show(patch);
  slots.spending.show(run.stages, run.usage, progress.callUsages);
  slots.attempts.show(run.result?.attempts);
}

function updateProgress(progress, event) {
  switch (event.event) {
    case "planned":
      progress.plan = event.plan;
      progress.currentStep = 0;
      break;
    case "step_started":
      progress.currentStep = event.number;
      break;
    case "reflected":
      progress.currentStep = event.steps.length + 1;
      break;
    case "replied":
      progress.callUsages.push(event.reply.usage);
      break;
    case "spent":
      // This event reports what the run's attempts have spent.
      progress.hasAttempts = true;
      break;
  }
}

function runHeading(run) {
  const facts = [issueReference(run)];
  if (run.seconds > 0) {
    facts.push(formatDuration(run.seconds));
  }
  if (run.tokens > 0) {
    facts.push(`${formatCount(run.tokens)} tokens`);
    facts.push(run.cost_usd == null ? "cost unknown" : formatMoney(run.cost_usd));
  }
  facts.push(run.run_id);

  const title = element("h1", null, runTitle(run));
  return element(
    "div",
    null,
    element("div.row", null, title, statusBadge(runStatus(run))),
    element("p.quiet.prose", null, facts.filter(Boolean).join(" · ")),
  );
}
