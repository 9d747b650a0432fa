// Selects tape's tests and writes the report, from within the process that runs them.
//
// tape takes no custom reporter. Its TAP output names no files, and does not show which test a
// subtest belongs to.
"use strict";

const Module = require("module");
const { fileURLToPath } = require("url");
const { inspect } = require("util");
const { afterLoading, stopPreloading } = require("./preload.cjs");

// tape has no hooks, so a test with such a title runs whenever another in its file does.
const HOOK_TITLE = /^\W*(set.?up|tear.?down|clean.?up)\b|\b(setup|teardown)\W*$/i;

// This is loaded only in the process that loads tape, because loading it starts the report.
let report;
// These tests are announced when the first one starts. Until then, an error is a failure to load.
const unannounced = [];
const unstarted = new Set();
// These are the test that is running and the tests around it, outermost first.
const running = [];
let hasStarted = false;
let hasCrashed = false;
let hasEnded = false;

function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_error, sites) => sites;
  Error.stackTraceLimit = Infinity;
  const { stack } = new Error();
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(stack) ? stack : [];
}

/** Returns the file that is being loaded. It may declare its tests through a helper in another. */
function declaringFile() {
  let outermostFile = "";
  for (const site of callSites()) {
    const name = site.getFileName() ?? "";
    const file = name.startsWith("file:") ? fileURLToPath(name) : name;
    if (outermostFile && /^(node:)?internal\/modules\//.test(file)) {
      break;
    }
    if (file.startsWith("/") && !file.startsWith(__dirname) && !file.includes("/node_modules/")) {
      outermostFile = file;
    }
  }
  return report.projectPath(outermostFile);
}

function describe(result) {
  if (result.operator === "error" && result.actual instanceof Error) {
    return report.describeError(result.actual);
  }
  const show = (value) => inspect(value, { breakLength: Infinity, depth: 5 });
  const values = `: expected ${show(result.expected)}, got ${show(result.actual)}`;
  return `${result.name}${"expected" in result ? values : ""}\n    at ${result.at}`;
}

/** tape would end the process at an error in a test, but the other tests need their results. */
function catchErrors(test) {
  const { run } = test;
  test.run = function () {
    try {
      return run.call(this);
    } catch (error) {
      if (process.listenerCount("uncaughtException") > 0) {
        throw error;
      }
      test.error(error || new Error(`${error} was thrown`));
      return test.calledEnd ? undefined : test.end();
    }
  };
}

/** Follows a test or a subtest. `entry` has its `file` and its `titles`, and gets its `index`. */
function follow(test, entry) {
  let hasPassedAssertion = false;
  let hasExcusedAssertion = false;
  catchErrors(test);

  test.once("prerun", () => {
    hasStarted = true;
    for (const other of unannounced.splice(0)) {
      other.index = report.announceNested(other.file, other.titles);
    }
    entry.index = entry.index ?? report.announceNested(entry.file, entry.titles);
    entry.hasBegun = true;
    unstarted.delete(entry);
    running.push(entry);
    report.record(entry.index, "began");
  });
  test.on("test", (subtest) => {
    follow(subtest, { file: entry.file, titles: [...entry.titles, subtest.name] });
  });
  test.on("result", (result) => {
    // A comment is a string. At exit, tape also fails the tests that never had their turn.
    if (typeof result === "string" || hasCrashed || !entry.hasBegun) {
      return;
    }
    if (result.skip || result.todo) {
      hasExcusedAssertion = true;
    } else if (result.ok) {
      hasPassedAssertion = true;
    } else {
      report.record(entry.index, "failed", describe(result));
      if (hasEnded) {
        report.recordEnd();
      }
    }
  });
  test.prependOnceListener("end", () => {
    if (running.includes(entry) && !hasCrashed) {
      // A subtest that is still open has been given up.
      for (const subtest of running.splice(running.indexOf(entry)).slice(1)) {
        report.record(subtest.index, "skipped", "its parent ended first");
      }
      const isSkipped = test._skip || test._todo || (hasExcusedAssertion && !hasPassedAssertion);
      report.record(entry.index, isSkipped ? "skipped" : "passed");
    }
  });
}

function isWanted(file, title) {
  return report.isSelected(file, title) || (HOOK_TITLE.test(title) && report.isFileSelected(file));
}

function patchResults(Results) {
  const { push } = Results.prototype;
  Results.prototype.push = function (test) {
    const file = declaringFile();
    if (!file || isWanted(file, test.name)) {
      const entry = { file, titles: [test.name], results: this };
      unannounced.push(entry);
      unstarted.add(entry);
      follow(test, entry);
    } else {
      test._skip = true;
    }
    return push.call(this, test);
  };
}

/** Lets tape's program go on to its other files if one of them does not load. */
function catchLoadErrors(programFolder) {
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    const isLoadedByProgram = this.parent?.filename?.startsWith(programFolder);
    const isTestFile = isLoadedByProgram && !file.includes("/node_modules/");
    try {
      return load.call(this, file);
    } catch (error) {
      if (!isTestFile) {
        throw error;
      }
      report.recordLoadFailure(report.projectPath(file), report.describeError(error));
      process.exitCode = 1;
      return undefined;
    }
  };
}

/** Blames the tests that are running. The host runs those that had no turn in a new process. */
function recordCrash(message) {
  hasCrashed = true;
  for (const entry of running) {
    report.record(entry.index, "began", message);
  }
}

function onUncaughtException(error) {
  if (process.listenerCount("uncaughtException") > 0) {
    return;
  }
  const message = report.describeError(error);
  if (!hasStarted) {
    unstarted.clear();
    report.recordLoadFailure("", message);
  } else if (running.length > 0) {
    recordCrash(message);
  } else {
    report.recordOutsideFailure("", message);
  }
}

function onExit() {
  if (!hasCrashed && running.length > 0) {
    recordCrash("Error: the process exited before the test ended");
  }
  // `test.only` leaves the other tests out.
  for (const entry of unstarted) {
    if (entry.results._only && entry.index !== undefined) {
      report.record(entry.index, "skipped");
      unstarted.delete(entry);
    }
  }
  if (!hasCrashed && unstarted.size === 0) {
    hasEnded = true;
    report.recordEnd();
  }
}

afterLoading("/tape/lib/results.js", (Results, file) => {
  if (!report) {
    stopPreloading();
    report = require("./report.cjs");
    catchLoadErrors(file.replace(/lib\/results\.js$/, "bin/"));
    process.on("uncaughtExceptionMonitor", onUncaughtException);
    process.on("exit", onExit);
  }
  patchResults(Results);
});
