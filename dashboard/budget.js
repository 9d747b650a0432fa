// Offers to resume a run that one of its limits has stopped.

import { element } from "./dom.js";

// The keys are the flags that a run's hint names. `used` says how much of the limit a run has had.
const LIMITS = {
  "--max-cost": { field: "max_cost", label: "New limit in US dollars", used: (run) => run.cost_usd },
  "--max-turns": { field: "max_turns", label: "New limit in turns", used: (_, turns) => turns },
  "--max-minutes": {
    field: "max_minutes",
    label: "New limit in minutes",
    used: (run) => run.seconds / 60,
  },
  "--max-total-tokens": {
    field: "max_total_tokens",
    label: "New limit in tokens",
    used: (run) => run.tokens,
  },
};
const WHOLE_NUMBER_FIELDS = ["max_turns", "max_total_tokens"];

/** Returns the limit that has stopped `run`, with a suggestion for a new one, or else null. */
export function reachedLimit(run, turnCount) {
  const limit = LIMITS[run.result?.hint?.match(/--max-[a-z-]+/)?.[0]];
  if (!limit || run.verdict !== "failed" || !run.can_resume) {
    return null;
  }
  // The turns of a run's attempts are not counted here, and no suggestion is better than a low one.
  const suggestion = Math.ceil(2 * limit.used(run, turnCount)) || null;
  return { field: limit.field, label: limit.label, suggestion };
}

/** Builds the form, which calls `decide` with "resume" and the new limit. */
export function budgetForm({ field, label, suggestion }, decide) {
  const step = WHOLE_NUMBER_FIELDS.includes(field) ? 1 : "any";
  const input = element("input", { type: "number", required: true, min: 0, step, value: suggestion });

  function onSubmit(event) {
    event.preventDefault();
    decide("resume", { [field]: Number(input.value) });
  }

  return element(
    "form.row.budget",
    { onsubmit: onSubmit },
    element("label.row", null, label, input),
    element("button.primary", null, "Resume"),
    element("span.quiet", null, "What the run has used so far counts towards it."),
  );
}
