// A mocha reporter that prunes the suite to the selection and writes the report.
"use strict";
const report = require("./report.cjs");

const testsOf = (suite) => [...suite.tests, ...suite.suites.flatMap(testsOf)];
const identify = (test) => [report.relative(test.file), test.titlePath().join(" > ")];

function prune(suite) {
  suite.bail(false);
  suite.tests = suite.tests.filter((test) => report.isSelected(...identify(test)));
  suite.suites.forEach(prune);
}

module.exports = function Reporter(runner) {
  const [indexes, settled] = [new Map(), new Set()];
  // A retried test is a copy, which shares its original's parent and function.
  const original = (test) => test.retriedTest?.() ?? test;
  const note = (test, event, message) => {
    if (!indexes.has(original(test))) indexes.set(original(test), report.due(...identify(test)));
    if (event !== "began") settled.add(original(test));
    report.record(indexes.get(original(test)), event, message);
  };
  const waiting = (suite) => testsOf(suite).filter((test) => indexes.has(test) && !settled.has(test));

  runner.once("start", () => {
    prune(runner.suite);
    testsOf(runner.suite).forEach((test) => indexes.set(test, report.due(...identify(test))));
  });
  runner.on("test", (test) => note(test, "began"));
  runner.on("pass", (test) => note(test, "passed"));
  runner.on("pending", (test) => note(test, "skipped"));
  runner.on("fail", (runnable, error) => {
    // A failed hook decides for the tests that it held up.
    const heldUp = runnable.type === "hook" ? waiting(runnable.parent) : [];
    (heldUp.length ? heldUp : [runnable]).forEach((test) => note(test, "failed", report.explain(error)));
  });
  runner.once("end", () => {
    // What `--grep` or `.only` left out. After an uncaught error, the rest is left to run again.
    if (!runner._abort) [...indexes.keys()].filter((test) => !settled.has(test)).forEach((test) => note(test, "skipped"));
    report.end();
  });
};
