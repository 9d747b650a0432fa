// Builds the buttons with which a user decides about a run.
//
// There are two fixed places: one for ending a run, and one for taking it further. So a button
// never turns into its opposite under the pointer.

import { askToConfirm } from "./confirm.js";
import { element, webLink } from "./dom.js";

const ENDINGS = {
  cancel: {
    label: "Cancel",
    question: "Cancel this run? It keeps its patch, and can be resumed.",
    yesLabel: "Cancel the run",
  },
  reject: {
    label: "Reject",
    question: "Reject this change? The run ends, and nothing is published.",
    yesLabel: "Reject the change",
  },
};

/** Draws both places. A button calls `decide` with "cancel", "reject", "approve" or "resume". */
export function decisionButtons(outcome, decide) {
  const places = [endingButton(outcome, decide), continuingButton(outcome, decide)];
  return element("div.decisions", null, places.map((button) => element("div", null, button)));
}

function endingButton({ status, isControlledByServer }, decide) {
  const decision = { queued: "cancel", running: "cancel", awaiting_approval: "reject" }[status];
  if (!decision || !isControlledByServer) {
    return null;
  }
  const { label, question, yesLabel } = ENDINGS[decision];
  async function onClick() {
    if (await askToConfirm(question, yesLabel)) {
      decide(decision);
    }
  }
  return element("button", { onclick: onClick }, label);
}

function continuingButton(outcome, decide) {
  function button(decision, label) {
    function onClick(event) {
      // The first half of a double click has decided already.
      if (event.detail <= 1) {
        decide(decision);
      }
    }
    return element("button.primary", { onclick: onClick }, label);
  }

  const { status, isControlledByServer } = outcome;
  if (status === "awaiting_approval") {
    return isControlledByServer && button("approve", "Approve and publish");
  }
  if (["queued", "running", "stopping"].includes(status)) {
    return null;
  }
  // A run that a limit has stopped is resumed with the form for a new limit.
  if (outcome.canResume && isControlledByServer && !outcome.reachedLimit) {
    return button("resume", "Resume");
  }
  return webLink("a.button.primary", outcome.pullRequestUrl, "View the pull request");
}
