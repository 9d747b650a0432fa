// Reads the selection of tests and writes the report, for both reporters.
//
// Both files are in the exchange folder, beside this one. The SDK's `events` module describes their
// formats.
"use strict";

// Tests may replace parts of fs and JSON, so keep the real functions from before they run.
const { openSync, writeSync, existsSync } = require("fs");
const { stringify } = JSON;
const path = require("path");

const MAX_STRING_LENGTH = 4000;

const selection = require("./selection.json");
const reportDescriptor = openSync(path.join(__dirname, "report.jsonl"), "a");
const projectFolder = process.cwd();
// This holds the id of each announced case, at that case's index.
const caseIds = [];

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

function isSelected(file, name) {
  if (selection === null) {
    return true;
  }
  return selection.some(([selectedPath, selectedName, excludedIds]) => {
    // A row without a name selects a whole file or folder.
    if (selectedName === null) {
      return `${file}/`.startsWith(`${selectedPath}/`);
    }
    const isSameTest = file === selectedPath && name === selectedName;
    return isSameTest && !excludedIds.includes(caseId(file, name));
  });
}

/** Reports that a case is going to run, and returns the index to pass to `record`. */
function announce(file, name) {
  const index = caseIds.length;
  const id = caseId(file, name);
  emit({ event: "due", index, id, file, name });
  caseIds.push(id);
  return index;
}

/** Reports that a case "began", "passed", "failed" or was "skipped". */
function record(index, event, message = "") {
  emit({ event, index, id: caseIds[index], message });
}

/** Reports a file whose tests could not be loaded. */
function recordLoadFailure(file, message) {
  emit({ event: "unbuilt", file, message });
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

/** Reports the end of the run when the process exits, since only then is the status known. */
function finishOnExit() {
  process.once("exit", (code) => {
    const status = Number(process.exitCode ?? code);
    emit({ event: "end", index: caseIds.length, status });
  });
}

module.exports = {
  announce,
  describeError,
  finishOnExit,
  isSelected,
  projectPath,
  record,
  recordLoadFailure,
};
