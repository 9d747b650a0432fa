// Compares the attempts of a run that made several.

import { barChart } from "./charts.js";
import { card, element } from "./dom.js";
import { formatName } from "./format.js";
import { statusTone } from "./run-labels.js";

const EXPLANATION =
  "The best passes the most of the others' tests, and then changes the fewest lines.";

/** Draws the card, or nothing if the run has no attempts. */
export function attemptsCard(attempts) {
  if (!attempts) {
    return null;
  }
  const chart = barChart(attempts.map(attemptRow));
  return card("Attempts", chart, element("p.quiet", null, EXPLANATION));
}

function attemptRow(attempt, index) {
  const chosenNote = attempt.chosen ? ", chosen" : "";
  const linkText = `${index + 1}. ${formatName(attempt.status)}${chosenNote}`;
  return {
    label: element("a", { href: `/runs/${attempt.run_id}` }, linkText),
    value: attempt.changed_lines,
    text: `${attempt.changed_lines} lines`,
    tone: statusTone(attempt.status),
  };
}
