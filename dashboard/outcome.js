// Says where a run stands, and offers what the user can do about it.

import { collapsedText, element, webLink } from "./dom.js";
import { capitalize } from "./format.js";
import { runStatus, statusTone } from "./run-labels.js";

/** Picks only what the card shows, so that other changes to the run do not draw it again. */
export function outcomeOf(run) {
  const status = runStatus(run);
  const isResultCurrent = status === run.result?.status;
  return {
    status,
    reason: run.reason,
    hint: isResultCurrent && run.result.hint,
    pullRequestUrl: run.pr_url,
    isControlledByServer: run.origin !== "cli",
  };
}

/** Draws the card. Its buttons call `decide` with "cancel", "reject", "approve" or "resume". */
export function outcomeCard(outcome, decide) {
  const { status, reason, hint } = outcome;
  const [headline, ...detailLines] = (reason ?? "").split("\n");
  if (hint) {
    detailLines.push(`Next: ${hint}`);
  }
  const details = detailLines.filter(Boolean).join("\n");
  const showsDetails = details !== "" && status !== "awaiting_approval";

  const message = element("p.prose", { role: "status" }, capitalize(statusText(status, headline)));
  const actions = element(
    "div.row",
    null,
    outcome.isControlledByServer && decisionButtons(status, decide),
    pullRequestLink(outcome),
  );
  return element(
    `section.card.callout.${statusTone(status)}`,
    { "aria-label": "Outcome" },
    element("div.row.spread", null, message, actions),
    showsDetails && collapsedText(element("summary", null, "Details"), details),
  );
}

function statusText(status, headline) {
  switch (status) {
    case "queued":
      return "It waits for a free worker, within the day's spending limit.";
    case "running":
      return "It is under way. Nothing is published until the tests have been measured.";
    case "interrupted":
      return "Its process was stopped. `patchproof runs resume` goes on with it.";
    case "awaiting_approval":
      return `${headline} Nothing is published until you approve.`;
    default:
      return headline;
  }
}

function decisionButtons(status, decide) {
  function button(decision, label, selector = "button") {
    return element(selector, { onclick: () => decide(decision) }, label);
  }

  switch (status) {
    case "queued":
    case "running":
      return [button("cancel", "Cancel")];
    case "awaiting_approval":
      return [
        button("reject", "Reject"),
        button("approve", "Approve and publish", "button.primary"),
      ];
    case "error":
    case "cancelled":
      return [button("resume", "Resume")];
    default:
      return [];
  }
}

function pullRequestLink({ status, pullRequestUrl }) {
  const isUnfinished = ["queued", "running", "interrupted", "awaiting_approval"].includes(status);
  if (isUnfinished) {
    return null;
  }
  return webLink("a.button.primary", pullRequestUrl, "View the pull request");
}
