// Says where a run stands, and what the user can do about it.

import { budgetForm, reachedLimit } from "./budget.js";
import { decisionButtons } from "./decisions.js";
import { collapsedText, element } from "./dom.js";
import { capitalize } from "./format.js";
import { runStatus, statusTone } from "./run-labels.js";

/** Picks only what the card shows, so that other changes to the run do not draw it again. */
export function outcomeOf(run, turnCount) {
  const limit = run.controlled_by_server ? reachedLimit(run, turnCount) : null;
  return {
    status: runStatus(run),
    reason: run.reason,
    nextStep: limit ? "Give it a higher limit, and it goes on from where it stopped." : nextStep(run),
    reachedLimit: limit,
    pullRequestUrl: run.pr_url,
    isControlledByServer: run.controlled_by_server,
    canResume: run.can_resume,
  };
}

/** Draws the card. Its buttons call `decide` with a decision's name, and perhaps its terms. */
export function outcomeCard(outcome, decide) {
  const { status, reason, nextStep, reachedLimit } = outcome;
  const [headline, ...detailLines] = (reason ?? "").split("\n");
  const details = detailLines.filter(Boolean).join("\n");
  const showsDetails = details !== "" && status !== "awaiting_approval";

  const message = element("p.prose", { role: "status" }, capitalize(statusText(outcome, headline)));
  return element(
    `section.card.callout.${statusTone(status)}`,
    { "aria-label": "Outcome" },
    element("div.outcome", null, message, decisionButtons(outcome, decide)),
    nextStep && element("p.prose", null, element("b", null, "Next: "), nextStep),
    reachedLimit && budgetForm(reachedLimit, decide),
    showsDetails && collapsedText(element("summary", null, "Details"), details),
  );
}

function statusText({ status, isControlledByServer }, headline) {
  switch (status) {
    case "queued":
      return "It waits for a free worker, within the day's spending limit.";
    case "running":
      return isControlledByServer
        ? "It is under way. Nothing is published until the tests have been measured."
        : "The command line is working on it.";
    case "stopping":
      return "It is stopping. If it has reached GitHub, this page will say what happened there.";
    case "interrupted":
      return "Its process was stopped.";
    case "awaiting_approval":
      return `${headline} Nothing is published until you approve.`;
    default:
      return headline;
  }
}

function nextStep(run) {
  const status = runStatus(run);
  if (status === "interrupted" && !run.controlled_by_server) {
    return `To go on with it, run: patchproof runs resume ${run.run_id}`;
  }
  if (status !== run.result?.status) {
    return null;
  }
  if (run.result.hint || status !== "failed") {
    return run.result.hint;
  }
  if (run.kind === "verify") {
    return "Mend what the evidence below shows, and verify again.";
  }
  return (
    "Nothing was published. Read the evidence below, and then download the patch to finish it " +
    "yourself, or add what is missing to the issue and start a new run."
  );
}
