// A jest reporter that writes the report.
"use strict";

const { readFileSync } = require("fs");
const report = require("./report.cjs");

/** Before version 30, jest does not say which tests are marked so, but their source does. */
function isExpectedToFail(test, sourceLines) {
  return test.failing ?? /\b(it|test)(\.\w+)?\.failing\b/.test(sourceLines[test.location?.line - 1]);
}

function recordTests(file, result) {
  const sourceLines = readFileSync(result.testFilePath, "utf8").split("\n");
  for (const test of result.testResults) {
    const titles = [...test.ancestorTitles.filter(Boolean), test.title];
    const index = report.announce(file, titles.join(" > "), result.displayName?.name);
    if (test.status === "passed" && isExpectedToFail(test, sourceLines)) {
      report.recordExpectedFailure(index);
    } else {
      const outcome = ["passed", "failed"].includes(test.status) ? test.status : "skipped";
      report.record(index, outcome, (test.failureMessages ?? []).join("\n"));
    }
  }
}

/** Returns why a file failed apart from its tests. jest puts that below a heading, after theirs. */
function fileFailure(result) {
  const [, ...causes] = (result.failureMessage ?? "").split("Test suite failed to run");
  return causes.join("").trim() || report.describeError(result.testExecError);
}

module.exports = class Reporter {
  onTestResult(_test, result) {
    const file = report.projectPath(result.testFilePath);
    recordTests(file, result);

    if (result.testExecError && result.testResults.length === 0) {
      report.recordLoadFailure(file, fileFailure(result));
    } else if (result.testExecError) {
      report.recordOutsideFailure(file, fileFailure(result));
    }
  }

  onRunComplete(_contexts, results) {
    const hasFailures = results.numFailedTests + results.numRuntimeErrorTestSuites > 0;
    report.finishWithStatus(hasFailures ? report.FAILED_TESTS_STATUS : 0);
  }
};
