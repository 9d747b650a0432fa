// The form that starts a run.

import { postJson } from "./api.js";
import { element } from "./dom.js";
import { errorBox, showErrorsIn } from "./errors.js";

const ATTEMPT_COUNTS = [1, 2, 3, 4];

/** Builds the form. Once the server accepts a run, the browser goes to that run's page. */
export function startForm() {
  const issueInput = element("input", {
    required: true,
    autofocus: true,
    "aria-label": "Issue",
    placeholder: "https://github.com/owner/repo/issues/42",
  });
  const confirmCheckbox = element("input", { type: "checkbox", checked: true });
  const challengeCheckbox = element("input", { type: "checkbox" });
  const attemptOptions = ATTEMPT_COUNTS.map((count) => element("option", null, count));
  const attemptsSelect = element("select.small", null, attemptOptions);
  const startError = errorBox();

  async function startRun() {
    const run = await postJson("/run", {
      issue: issueInput.value,
      confirm: confirmCheckbox.checked,
      challenge: challengeCheckbox.checked,
      attempts: Number(attemptsSelect.value),
    });
    location.assign(`/runs/${run.run_id}`);
  }

  function onSubmit(event) {
    event.preventDefault();
    showErrorsIn(startError, startRun);
  }

  return element(
    "form.card.start",
    { onsubmit: onSubmit },
    element("h1", null, "Turn an issue into a tested pull request"),
    element("div.field", null, issueInput, element("button.primary", null, "Start a run")),
    element(
      "div.row.quiet",
      null,
      element("label", null, confirmCheckbox, "Ask me before publishing"),
      element("label", null, challengeCheckbox, "Challenge the patch"),
      element("label", null, "Attempts", attemptsSelect),
    ),
    startError,
  );
}
