// Shows the measures that go beside a run's status: the project's checks, and the challenge.

import { card, columnHeading, element, table } from "./dom.js";

const RESULTS = {
  passed: { tone: "good", label: "passes" },
  failed: { tone: "bad", label: "fails" },
  not_run: { tone: "notice", label: "did not run" },
};

/** Draws the project's format, lint and type checks, or nothing if it has none. */
export function checksCard(checks) {
  if (!checks?.length) {
    return null;
  }
  const rows = checks.map(({ project, name, base, after }) => {
    const title = project === "." ? name : `${name} (in ${project})`;
    return row([element("code", null, title), result(base), result(after)]);
  });
  return card("Checks", table("measures", headings(["Check", "On the base", "With the change"]), rows));
}

/** Draws the challenge's tests, or nothing if the run had no challenge. */
export function challengeCard(tests) {
  if (!tests) {
    return null;
  }
  const rows = tests.map(({ id, status, cause }) => {
    return row([element("code", null, id), [result(status), element("div.quiet", null, cause)]]);
  });
  const explanation =
    rows.length > 0
      ? "A model wrote these tests from the issue, without sight of the patch. " +
        "One that fails may itself be wrong."
      : "The challenge gave no tests.";
  return card(
    "Challenge",
    rows.length > 0 && table("measures", headings(["Test", "With the change"]), rows),
    element("p.quiet", null, explanation),
  );
}

function headings(labels) {
  return labels.map((label) => columnHeading(label));
}

function row(contents) {
  return element("tr", null, contents.map((content) => element("td", null, content)));
}

function result(status) {
  const { tone, label } = RESULTS[status];
  return element(`span.result.${tone}`, null, label);
}
