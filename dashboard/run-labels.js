// Gives a run its title, its status and that status's colour, which are the same on every page.

import { element } from "./dom.js";
import { formatName } from "./format.js";

const STATUS_TONES = {
  verified: "good",
  unverified: "notice",
  awaiting_approval: "notice",
  failed: "bad",
  error: "bad",
  running: "accent",
};

/** Returns the verdict of a run that is done, and the state of any other run. */
export function runStatus(run) {
  if (run.stopping) {
    return "stopping";
  }
  if (run.state === "done") {
    return run.verdict ?? "error";
  }
  return run.state;
}

/** Returns the tone of a status. A tone is a class in base.css that chooses a colour. */
export function statusTone(status) {
  return STATUS_TONES[status] ?? "neutral";
}

/** Builds a coloured label for a status. */
export function statusBadge(status) {
  const badge = element(`span.badge.${statusTone(status)}`, null, formatName(status));
  if (status === "running") {
    badge.classList.add("live");
  }
  return badge;
}

/** Names the run's repository, and its issue if it has one, as in "owner/repo#42". */
export function issueReference(run) {
  const suffix = run.issue ? `#${run.issue}` : "";
  return `${run.repo}${suffix}`;
}

/** Returns the run's title, or the best substitute if it has none. */
export function runTitle(run) {
  if (run.title) {
    return run.title;
  }
  if (run.kind === "verify") {
    return "Verification";
  }
  return issueReference(run) || run.run_id;
}
