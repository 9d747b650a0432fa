// Shows a run's stages as a row of nodes, with how far the run has come.

import { element } from "./dom.js";
import { statusTone } from "./run-labels.js";

/** The stages that the dashboard shows, in their order, each with its label. */
export const STAGE_LABELS = {
  preflight: "Preflight",
  read_issue: "Issue",
  load_context: "Context",
  plan: "Plan",
  execute_step: "Execute",
  test: "Test",
  review: "Review",
  publish: "Publish",
};
const STAGE_ORDER = Object.keys(STAGE_LABELS);

const PASSED = { tone: "good", mark: "✓" };
const NOT_REACHED = { tone: "neutral", mark: "" };

/** Returns the stage that a run is in, or the one at which it has stopped or failed. */
export function currentStageOf(run) {
  // A patch that fails its tests is still reviewed, but it is the tests that have failed it.
  const hasFailedItsTests = run.verdict === "failed" && run.evidence && !run.can_resume;
  if (hasFailedItsTests) {
    return "test";
  }
  return run.stages.findLast((visit) => visit.stage in STAGE_LABELS)?.stage;
}

/** Draws the card. `visits` has an entry for each time that the run entered a stage. */
export function stagesCard(visits, currentStage, status, hasAttempts) {
  const run = { visits, status, hasAttempts, currentStage };
  const items = STAGE_ORDER.map((stage) => stageItem(stage, run));
  return element("section.card", null, element("ol.graph", { "aria-label": "Stages" }, items));
}

function stageItem(stage, run) {
  const { tone, mark } = stageAppearance(stage, run);
  const isRunning = stage === run.currentStage && run.status === "running";
  const cycleCount = countCycles(stage, run.visits);
  return element(
    `li.${tone}`,
    { "aria-current": isRunning ? "step" : null },
    element("span.node", { "aria-hidden": "true" }, mark),
    STAGE_LABELS[stage],
    cycleCount > 1 && element("span.quiet", null, `${cycleCount} cycles`),
  );
}

function stageAppearance(stage, { visits, status, hasAttempts, currentStage }) {
  if (stage === currentStage) {
    return currentStageAppearance(status);
  }
  const wasVisited = visits.some((visit) => visit.stage === stage);
  // Each attempt is a separate run, so the stages that it passes are not among this run's visits.
  const isEarlier = STAGE_ORDER.indexOf(stage) < STAGE_ORDER.indexOf(currentStage);
  // A later stage of an earlier cycle has not been passed by the patch as it stands.
  return isEarlier && (wasVisited || hasAttempts) ? PASSED : NOT_REACHED;
}

function currentStageAppearance(status) {
  switch (status) {
    case "running":
    case "queued":
    case "stopping":
      return { tone: "accent", mark: "" };
    case "awaiting_approval":
      return { tone: "notice", mark: "?" };
    case "verified":
    case "unverified":
    case "planned":
      return PASSED;
    default:
      return { tone: statusTone(status) === "bad" ? "bad" : "notice", mark: "×" };
  }
}

function countCycles(stage, visits) {
  const cycles = visits.filter((visit) => visit.stage === stage).map((visit) => visit.cycle);
  return new Set(cycles.filter(Boolean)).size;
}
