// The tests, before and after the change.

import { card, h, table } from "./dom.js";

const MOST_ROWS = 25;
const passes = () => [h("span.result.good", null, "passes")];
const fails = (test) => [h("span.result.bad", null, test.basis === "build" ? "does not build" : "fails"), h("div.quiet", null, test.cause)];
const says = (text) => [h("span.quiet", null, text)];
const earlier = (test) => (test.new ? says("is not there") : passes());

/** Each kind's tone, and its two cells. */
const KINDS = {
  changed: ["notice", () => says("its old version passes"), (test) => says(`its old version fails: ${test.cause}`)],
  fixed: ["good", fails, passes],
  broken: ["bad", earlier, fails],
  lost: ["notice", earlier, (test) => says(test.cause)],
  dropped: ["notice", earlier, fails],
  not_run: ["notice", () => says("no result"), (test) => says(test.cause)],
  flaky: ["neutral", () => says("passes and fails"), () => says("counts for nothing")],
  already_failing: ["neutral", fails, fails],
};

export function evidenceCard(evidence) {
  if (!evidence || evidence.test_files.length + evidence.code_files.length === 0) return null;
  const rows = Object.entries(KINDS).map(([kind, [tone, before, after]]) => {
    const row = (...cells) =>
      h("tr", null, h("td", null, h(`span.badge.${tone}`, null, kind.replace("_", " "))), cells.map((cell) => h("td", null, cell)));
    const [tests, more] = [evidence[kind].slice(0, MOST_ROWS), evidence[kind].length - MOST_ROWS];
    const whole = (test) => test.details && h("details", null, h("summary.quiet", null, "The failure"), h("pre", null, test.details));
    return [tests.map((test) => row([h("code", null, test.id), whole(test)], before(test), after(test))), more > 0 && row(says(`${more} more`), "", "")];
  });
  const counts = ({ passed, failed, unbuilt }) => `${passed} passed and ${failed} failed${unbuilt ? ` (${unbuilt} did not build)` : ""}`;
  const scope = evidence.scope === "all" ? "Whole suite" : "Related tests";
  const network = evidence.network_allowed ? " The tests could reach the network." : "";
  const stale = evidence.stale_setup.length ? ` Set-up did not see the changes to ${evidence.stale_setup.join(", ")}.` : "";
  return card(
    "Evidence",
    rows.flat(2).some(Boolean) && table("tests", ["Result", "Test", "Before", "After"], rows),
    evidence.unfinished && h("pre.problem", null, evidence.unfinished),
    h("p.quiet", null, `${scope}: ${counts(evidence.base)} on the base; ${counts(evidence.after)} with the change. Measured in the sandbox “${evidence.sandbox}”.${network}${stale}`),
  );
}
