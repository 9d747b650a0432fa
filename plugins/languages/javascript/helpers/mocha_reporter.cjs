// A mocha reporter that removes the tests that are not selected, and writes the report.
"use strict";

const report = require("./report.cjs");

function allTests(suite) {
  return [...suite.tests, ...suite.suites.flatMap(allTests)];
}

function fileOf(test) {
  return report.projectPath(test.file);
}

function nameOf(test) {
  return test.titlePath().join(" > ");
}

/** Keeps only the selected tests, and makes every suite go on after a failure. */
function prepareSuite(suite) {
  suite.bail(false);
  suite.tests = suite.tests.filter((test) => report.isSelected(fileOf(test), nameOf(test)));
  suite.suites.forEach(prepareSuite);
}

/** Mocha retries a test by running a copy of it, whose events belong to the original. */
function originalOf(test) {
  return test.retriedTest?.() ?? test;
}

module.exports = function Reporter(runner) {
  const indexByTest = new Map();
  const finishedTests = new Set();

  function announce(test) {
    return report.announce(fileOf(test), nameOf(test));
  }

  function record(runnable, event, message) {
    const test = originalOf(runnable);
    // A failed hook or an uncaught error was not announced at the start.
    if (!indexByTest.has(test)) {
      indexByTest.set(test, announce(runnable));
    }
    if (event !== "began") {
      finishedTests.add(test);
    }
    report.record(indexByTest.get(test), event, message);
  }

  function isUnfinished(test) {
    return indexByTest.has(test) && !finishedTests.has(test);
  }

  function recordFailure(runnable, error) {
    // A failed hook fails the tests that it kept from running. If there are none, it is a case.
    const isHook = runnable.type === "hook";
    const blockedTests = isHook ? allTests(runnable.parent).filter(isUnfinished) : [];
    const failedRunnables = blockedTests.length > 0 ? blockedTests : [runnable];
    for (const failedRunnable of failedRunnables) {
      record(failedRunnable, "failed", report.describeError(error));
    }
  }

  runner.once("start", () => {
    prepareSuite(runner.suite);
    for (const test of allTests(runner.suite)) {
      indexByTest.set(test, announce(test));
    }
  });
  runner.on("test", (test) => record(test, "began"));
  runner.on("pass", (test) => record(test, "passed"));
  runner.on("pending", (test) => record(test, "skipped"));
  runner.on("fail", recordFailure);
  runner.once("end", () => {
    // Normally, the tests without a result are those that `--grep` or `.only` left out. But if an
    // uncaught error aborted the run, they stay unreported, so that the host runs them again.
    if (!runner._abort) {
      for (const test of [...indexByTest.keys()].filter(isUnfinished)) {
        record(test, "skipped");
      }
    }
    report.finishOnExit();
  });
};
