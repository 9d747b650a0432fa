// Shows a run's evidence: how its tests did before and after the change.

import { card, collapsedText, columnHeading, element, table } from "./dom.js";

const MAX_ROWS_PER_CATEGORY = 25;

// Each category is a list of tests in the evidence. `before` and `after` draw a test's two cells.
const CATEGORIES = [
  {
    name: "changed",
    tone: "notice",
    before: () => note("its old version passes"),
    after: (test) => note(`its old version fails: ${test.cause}`),
  },
  { name: "fixed", tone: "good", before: fails, after: passes },
  { name: "broken", tone: "bad", before: passesUnlessNew, after: fails },
  { name: "lost", tone: "notice", before: passesUnlessNew, after: (test) => note(test.cause) },
  { name: "dropped", tone: "notice", before: passesUnlessNew, after: fails },
  {
    name: "not_run",
    tone: "notice",
    before: () => note("no result"),
    after: (test) => note(test.cause),
  },
  {
    name: "flaky",
    tone: "neutral",
    before: () => note("passes and fails"),
    after: () => note("counts for nothing"),
  },
  { name: "already_failing", tone: "neutral", before: fails, after: fails },
];

/** Draws the card, or nothing if there is no evidence or the patch changes no file. */
export function evidenceCard(evidence, caveats) {
  if (!evidence) {
    return null;
  }
  const changedFileCount = evidence.test_files.length + evidence.code_files.length;
  if (changedFileCount === 0) {
    return null;
  }
  const headings = ["Result", "Test", "Before", "After"].map((label) => columnHeading(label));
  const rows = CATEGORIES.flatMap((category) => categoryRows(category, evidence[category.name]));
  return card(
    "Evidence",
    rows.length > 0 && table("tests", headings, rows),
    evidence.unfinished && element("pre.problem", null, evidence.unfinished),
    element("p.quiet", null, describeMeasurement(evidence)),
    caveats.length > 0 && caveatList(caveats),
  );
}

function caveatList(caveats) {
  const items = caveats.map((caveat) => element("li.prose", null, caveat));
  return [element("b", null, "Not shown, or in doubt"), element("ul.caveats", null, items)];
}

function categoryRows(category, tests) {
  const rows = tests.slice(0, MAX_ROWS_PER_CATEGORY).map((test) => testRow(category, test));
  const omittedCount = tests.length - rows.length;
  if (omittedCount > 0) {
    rows.push(rowWithBadge(category, [note(`${omittedCount} more`), "", ""]));
  }
  return rows;
}

function testRow(category, test) {
  const testCell = [element("code", null, test.id), failureDetails(test)];
  return rowWithBadge(category, [testCell, category.before(test), category.after(test)]);
}

function rowWithBadge(category, contents) {
  const badge = element(`span.badge.${category.tone}`, null, category.name.replace("_", " "));
  const cells = [badge, ...contents].map((content) => element("td", null, content));
  return element("tr", null, cells);
}

function failureDetails(test) {
  if (!test.details) {
    return null;
  }
  return collapsedText(element("summary.quiet", null, "The failure"), test.details);
}

function passes() {
  return element("span.result.good", null, "passes");
}

function passesUnlessNew(test) {
  return test.new ? note("is not there") : passes();
}

function fails(test) {
  const label = test.basis === "build" ? "does not build" : "fails";
  return [element("span.result.bad", null, label), element("div.quiet", null, test.cause)];
}

function note(text) {
  return element("span.quiet", null, text);
}

function describeMeasurement(evidence) {
  const scope = evidence.scope === "all" ? "Whole suite" : "Related tests";
  const base = describeCounts(evidence.base);
  const after = describeCounts(evidence.after);
  const sentences = [
    `${scope}: ${base} on the base; ${after} with the change.`,
    `Measured in the sandbox “${evidence.sandbox}”.`,
  ];
  if (evidence.mutants?.length > 0) {
    const killedCount = evidence.mutants.filter((mutant) => mutant.killed).length;
    sentences.push(`Mutants that the tests kill: ${killedCount} of ${evidence.mutants.length}.`);
  }
  return sentences.join(" ");
}

function describeCounts({ passed, failed, unbuilt }) {
  const unbuiltNote = unbuilt ? ` (${unbuilt} did not build)` : "";
  return `${passed} passed and ${failed} failed${unbuiltNote}`;
}
