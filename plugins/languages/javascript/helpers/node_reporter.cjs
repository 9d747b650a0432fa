// A reporter for `node --test` that writes the report.
"use strict";

const report = require("./report.cjs");

const MAX_STDERR_LENGTH = 3000;

/** Node reports a file as if it were a test only if it has no tests or its process failed. */
function isResultOfWholeFile(result, file) {
  return result.nesting === 0 && report.projectPath(result.name) === file;
}

function recordFileFailure(file, stderr) {
  const errorLine = stderr.match(/^\w*Error.*/m)?.[0];
  const cause = errorLine ?? "the file's process failed";
  report.recordLoadFailure(file, `${cause}\n${stderr}`);
}

/** A suite counts as a case only if it failed by itself, as in a hook, and not through a test. */
function isCase(result) {
  if (result.details?.type !== "suite") {
    return true;
  }
  const error = result.details.error;
  return Boolean(error) && error.failureType !== "subtestsFailed";
}

function outcomeOf(result) {
  if (result.skip || result.todo) {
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

  for await (const { type, data } of events) {
    const file = report.projectPath(data?.file);
    const stderr = stderrByFile.get(file) ?? "";

    if (type === "test:stderr") {
      stderrByFile.set(file, (stderr + data.message).slice(-MAX_STDERR_LENGTH));
    } else if (type === "test:start") {
      openTitles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      if (isResultOfWholeFile(data, file)) {
        if (data.details?.error) {
          recordFileFailure(file, stderr);
        }
      } else if (isCase(data)) {
        recordCase(data, file, openTitles);
      }
    }
  }

  report.finishOnExit();
  // A reporter is a generator of text to print, and this one prints nothing.
  yield "";
};
