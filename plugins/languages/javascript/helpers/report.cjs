// Reads the selection of tests and writes the report, for all of the reporters.
//
// Both files are in the exchange folder, beside this one. The SDK's `events` module describes their
// formats.
"use strict";

// Tests may replace parts of fs and JSON, so keep the real functions from before they run.
const { openSync, writeSync, existsSync, realpathSync } = require("fs");
const { setTimeout } = require("timers");
const { stringify } = JSON;
const path = require("path");

const MAX_STRING_LENGTH = 4000;
// Failed tests end with this status, which leaves the usual 1 to show that something else failed.
const FAILED_TESTS_STATUS = 100;
// Work that the tests left running gets this long to fail, before the process is ended.
const EXIT_GRACE_MILLISECONDS = 5000;

const selection = require("./selection.json");
const reportDescriptor = openSync(path.join(__dirname, "report.jsonl"), "a");
// Paths are reported from the project's folder, even if the test script has left it.
const projectFolder = realpathSync(require("./folder.json"));
// This holds the id of each announced case, at that case's index.
const caseIds = [];
let hasFailures = false;

// A row without a name selects a whole file or folder.
const selectedPaths = new Set();
const excludedIdsByTest = new Map();
for (const [selectedPath, name, excludedIds] of selection ?? []) {
  if (name === null) {
    selectedPaths.add(selectedPath);
  } else {
    excludedIdsByTest.set(caseId(selectedPath, name), excludedIds);
  }
}

// A TypeScript file may be compiled before its tests run, and they then come from another path.
const selectedTypeScriptStems = new Set(
  [...selectedPaths].filter((file) => /\.[cm]?tsx?$/.test(file)).map(stemOf),
);

function caseId(file, name) {
  return `${file}::${name}`;
}

/** Shortens a string and replaces its lone surrogates, which the host's parser would reject. */
function sanitise(_key, value) {
  if (typeof value !== "string") {
    return value;
  }
  return Buffer.from(value.slice(0, MAX_STRING_LENGTH)).toString();
}

function emit(fields) {
  writeSync(reportDescriptor, stringify(fields, sanitise) + "\n");
}

/** Returns a file's path relative to the project, or "" if there is no such file. */
function projectPath(file) {
  if (!file || !existsSync(file)) {
    return "";
  }
  return path.relative(projectFolder, file);
}

function stemOf(file) {
  return path.basename(file, path.extname(file));
}

function isWhollySelected(file) {
  const parts = file.split("/");
  return (
    selection === null ||
    parts.some((_, index) => selectedPaths.has(parts.slice(0, index + 1).join("/"))) ||
    (/\.[cm]?js$/.test(file) && selectedTypeScriptStems.has(stemOf(file)))
  );
}

/** Tells whether the file has any selected test. */
function isFileSelected(file) {
  return isWhollySelected(file) || selection.some(([selectedPath]) => selectedPath === file);
}

function isSelected(file, name) {
  const id = caseId(file, name);
  return isWhollySelected(file) || excludedIdsByTest.get(id)?.includes(id) === false;
}

/**
 * Reports that a case is going to run, and returns the index to pass to `record`. A framework may
 * run one file under several configurations, which `configuration` names.
 */
function announce(file, name, configuration) {
  const suffix = configuration ? ` [${configuration}]` : "";
  return announceCase(file, name, caseId(file, name) + suffix);
}

/**
 * Does the same for a test with subtests. `titles` lead from the outermost test to this case, which
 * counts as a row of that test.
 */
function announceNested(file, titles) {
  return announceCase(file, titles[0], caseId(file, titles.join(" > ")));
}

function announceCase(file, name, id) {
  const index = caseIds.length;
  emit({ event: "due", index, id, file, name });
  caseIds.push(id);
  return index;
}

/** Reports that a case "began", "passed", "failed" or was "skipped". */
function record(index, event, message = "") {
  hasFailures = hasFailures || event === "failed";
  emit({ event, index, id: caseIds[index], message });
}

/** Reports a case that fails as its mark says it should. That shows nothing about the code. */
function recordExpectedFailure(index) {
  record(index, "skipped", "expected to fail");
}

/** Reports a file whose tests could not be loaded. */
function recordLoadFailure(file, message) {
  hasFailures = true;
  emit({ event: "unbuilt", file, message });
}

/** Reports a failure that belongs to no test. An empty `file` means the whole project. */
function recordOutsideFailure(file, message) {
  hasFailures = true;
  emit({ event: "outside", file, message });
}

function isProjectFrame(line) {
  return /^\s+at /.test(line) && line.includes(projectFolder) && !line.includes("node_modules");
}

/** Formats whatever a test threw: its cause first, then the stack frames in the project's code. */
function describeError(error) {
  const stackLines = String(error?.stack ?? "").split("\n");
  const cause = `${error?.name ?? "Error"}: ${error?.message ?? error}`;
  return [cause, ...stackLines.filter(isProjectFrame)].join("\n");
}

/** Reports that the tests have ended, for a framework that exits with 1 if any has failed. */
function recordEnd() {
  emit({ event: "end", index: caseIds.length, status: hasFailures ? 1 : 0 });
}

/** Returns the cause of a process's failure, followed by all that it wrote to standard error. */
function describeFailedProcess(stderr) {
  const errorLine = stderr.match(/^\w*Error.*/m)?.[0];
  const cause = errorLine ?? `the file's process failed${stderr.trim() ? ":" : ""}`;
  return `${cause}\n${stderr}`;
}

/** Reports that the tests have ended, and that the framework is going to exit with `status`. */
function finishWithStatus(status) {
  emit({ event: "end", index: caseIds.length, status });
  process.on("uncaughtExceptionMonitor", (error) => recordOutsideFailure("", describeError(error)));
  // A connection that is retried for ever, for want of a network, would keep the process alive.
  setTimeout(() => process.exit(process.exitCode || status), EXIT_GRACE_MILLISECONDS).unref();
}

/** Does the same for a framework that has already put its status into `process.exitCode`. */
function finish() {
  const status = process.exitCode && hasFailures ? FAILED_TESTS_STATUS : 0;
  if (status !== 0) {
    process.exitCode = undefined;
    process.once("exit", (code) => {
      process.exitCode = code || status;
    });
  }
  finishWithStatus(status);
}

module.exports = {
  FAILED_TESTS_STATUS,
  announce,
  announceNested,
  describeError,
  describeFailedProcess,
  finish,
  finishWithStatus,
  hasFailures: () => hasFailures,
  isFileSelected,
  isSelected,
  projectPath,
  record,
  recordEnd,
  recordExpectedFailure,
  recordLoadFailure,
  recordOutsideFailure,
};
