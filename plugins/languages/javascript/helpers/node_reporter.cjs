// A reporter for `node --test` that writes the report.
"use strict";

const report = require("./report.cjs");

const MAX_STDERR_LENGTH = 3000;
// Node tells of an error that comes after its test has ended only in a remark like this.
const LATE_ERROR = /generated asynchronous activity after the test ended.*?the error "(.*)" and would/s;

/** Node reports a file as if it were a test only if it has no tests or its process failed. */
function isResultOfWholeFile(result, file) {
  return result.nesting === 0 && report.projectPath(result.name) === file;
}

/** A suite's failure matters only if it is its own, as in a hook, and not that of a test. */
function recordSuite(result, file) {
  const error = result.details.error;
  if (error && error.failureType !== "subtestsFailed" && !result.todo) {
    report.recordOutsideFailure(file, report.describeError(error.cause ?? error));
  }
}

function outcomeOf(result) {
  const hasFailedAsExpected = result.expectFailure && !result.details?.error;
  if (result.skip || result.todo || hasFailedAsExpected) {
    return "skipped";
  }
  return result.details?.error ? "failed" : "passed";
}

function recordCase(result, file, openTitles) {
  const titles = [...openTitles.slice(0, result.nesting), result.name];
  const index = report.announce(file, titles.join(" > "));

  // Node wraps what the test threw, and gives the original as the cause.
  const error = result.details?.error;
  const message = error ? report.describeError(error.cause ?? error) : "";
  report.record(index, outcomeOf(result), message);
}

module.exports = async function* reporter(events) {
  // These are the titles of the latest test and of the suites around it, outermost first.
  const openTitles = [];
  const stderrByFile = new Map();
  const filesWithLateErrors = new Set();
  let latestFile = "";

  for await (const { type, data } of events) {
    const file = report.projectPath(data?.file);
    const stderr = stderrByFile.get(file) ?? "";

    if (type === "test:stderr") {
      stderrByFile.set(file, (stderr + data.message).slice(-MAX_STDERR_LENGTH));
    } else if (type === "test:start") {
      latestFile = file;
      openTitles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:diagnostic" && LATE_ERROR.test(data.message)) {
      report.recordOutsideFailure("", data.message.match(LATE_ERROR)[1]);
      filesWithLateErrors.add(file || latestFile);
    } else if (type === "test:pass" || type === "test:fail") {
      if (isResultOfWholeFile(data, file)) {
        const error = data.details?.error;
        if (error?.failureType === "hookFailed") {
          report.recordOutsideFailure(file, report.describeError(error.cause ?? error));
        } else if (error && !filesWithLateErrors.has(file)) {
          report.recordLoadFailure(file, report.describeFailedProcess(stderr));
        }
      } else if (data.details?.type === "suite") {
        recordSuite(data, file);
      } else {
        recordCase(data, file, openTitles);
      }
    }
  }

  report.finish();
  // A reporter is a generator of text to print, and this one prints nothing.
  yield "";
};
