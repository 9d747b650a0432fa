// A mocha reporter that removes the tests that are not selected, and writes the report.
"use strict";

const report = require("./report.cjs");

const MAX_EXIT_STATUS = 255;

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
    // A test that another test added was not announced at the start.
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
    const message = report.describeError(error);
    if (runnable.type === "test") {
      record(runnable, "failed", message);
      return;
    }

    // A failed hook fails the tests that it kept from running. An "after all" hook keeps none.
    const canBlockTests = runnable.type === "hook" && !runnable.title.startsWith('"after all"');
    const blockedTests = canBlockTests ? allTests(runnable.parent).filter(isUnfinished) : [];
    for (const test of blockedTests) {
      record(test, "failed", message);
    }
    if (blockedTests.length === 0) {
      report.recordOutsideFailure(report.projectPath(runnable.parent?.file), message);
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
    // Mocha exits with its number of failures.
    report.finishWithStatus(Math.min(runner.failures, MAX_EXIT_STATUS));
  });
};
