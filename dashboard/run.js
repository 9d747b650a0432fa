// A run's page. It follows the run's journal, and loads the run again after each new event.

import { createActivityList } from "./activity.js";
import { getJson, postJson } from "./api.js";
import { attemptsCard } from "./attempts.js";
import { diffCard, lineNotesOf } from "./diff.js";
import { card, createSlot, element } from "./dom.js";
import { errorBox, showErrorsIn } from "./errors.js";
import { evidenceCard } from "./evidence.js";
import { formatCount, formatDuration, formatMoney } from "./format.js";
import { followJournal } from "./journal.js";
import { outcomeCard, outcomeOf } from "./outcome.js";
import { AFTER_LAST_STEP, planCard } from "./plan.js";
import { poll } from "./poll.js";
import { provenanceCard } from "./provenance.js";
import { issueReference, runStatus, runTitle, statusBadge } from "./run-labels.js";
import { spendingCards } from "./spending.js";
import { currentStageOf, stagesCard } from "./stages.js";
import { challengeCard, checksCard } from "./strength.js";

const REFRESH_SECONDS = 0.3;
// The queue can change a run without an event, and anyone can resume one that has ended. So every
// run is also loaded this often.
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
  let latestRequest = 0;
  let shownRunJson;
  let shownChanges;
  let isDeciding = false;

  async function loadRun(mayHaveNewPatch) {
    latestRequest += 1;
    const request = latestRequest;
    const run = await getJson(runUrl);
    const runJson = JSON.stringify(run);
    const hasChanged = runJson !== shownRunJson;
    const changes = hasChanged || mayHaveNewPatch ? await getJson(`${runUrl}/changes`) : shownChanges;
    // A slow reply must not replace the reply to a later request.
    if (request !== latestRequest) {
      return;
    }

    if (hasChanged && shownRunJson) {
      followAgain();
    }
    shownRunJson = runJson;
    shownChanges = changes;
    columns.hidden = false;
    document.title = `${runTitle(run)} · Patchproof`;
    showRun(slots, run, changes.files, progress);
  }

  function refresh() {
    const mayHaveNewPatch = hasNewEvents;
    hasNewEvents = false;
    lastRefreshTime = Date.now();
    return showErrorsIn(loadError, () => loadRun(mayHaveNewPatch));
  }

  function isRefreshDue() {
    return hasNewEvents || Date.now() - lastRefreshTime > MAX_AGE_MILLISECONDS;
  }

  async function decide(decision, terms = {}) {
    if (isDeciding) {
      return;
    }
    isDeciding = true;
    // With the digest, the server publishes only the patch that this page shows.
    const body = { ...terms, digest: shownChanges.digest };
    await showErrorsIn(decisionError, () => postJson(`${runUrl}/${decision}`, body));
    // A refusal too may mean that the page is out of date.
    hasNewEvents = true;
    await refresh();
    isDeciding = false;
  }

  const followAgain = followJournal(`${runUrl}/events`, {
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
    slots.outcome.node,
    // These come after the buttons, which must not move when an error appears.
    decisionError,
    loadError,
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
    checks: createSlot(checksCard),
    challenge: createSlot(challengeCard),
    provenance: createSlot(provenanceCard),
    diff: createSlot((files, notes) => diffCard(files, notes, diffUrl)),
    spending: createSlot(spendingCards),
    attempts: createSlot(attemptsCard),
  };
}

/** Builds the page's two columns, which stay hidden until the run has loaded. */
function hiddenColumns(slots, activity) {
  const wideSlots = [slots.evidence, slots.checks, slots.challenge, slots.diff];
  const narrowSlots = [slots.plan, slots.attempts, slots.provenance, slots.spending];
  const nodesOf = (column) => column.map((slot) => slot.node);
  return element(
    "div.layout",
    { hidden: true },
    element("div.stack", null, nodesOf(wideSlots), card("Activity", activity.node)),
    element("div.stack", null, nodesOf(narrowSlots)),
  );
}

function showRun(slots, run, files, progress) {
  slots.heading.show(run);
  slots.outcome.show(outcomeOf(run, progress.callUsages.length));
  slots.stages.show(run.stages, currentStageOf(run), runStatus(run), progress.hasAttempts);
  if (progress.plan) {
    slots.plan.show(progress.plan, progress.currentStep);
  } else {
    slots.plan.show(run.result?.plan, AFTER_LAST_STEP);
  }
  slots.evidence.show(run.evidence, run.caveats);
  slots.checks.show(run.evidence?.checks);
  slots.challenge.show(run.evidence?.challenge);
  slots.provenance.show(run.evidence?.provenance);
  slots.diff.show(files, lineNotesOf(run.evidence));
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
