// Selects AVA's files and writes the report, from the events of its main process.
//
// AVA takes no custom reporter. Its TAP output names no files, and hides which tests may fail.
"use strict";

const path = require("path");
const { pathToFileURL } = require("url");
const { afterLoading, findRunningPackage, stopPreloading } = require("./preload.cjs");

const MAX_STDERR_LENGTH = 3000;

// This is loaded only in AVA's main process, because loading it starts the report.
let report;

/** Follows the tests of one file, which run in a worker of their own. */
class TestFile {
  constructor(file) {
    this.file = file;
    this.hasTests = false;
    this.isFinished = false;
    this.stderr = "";
    // This holds the index of each test that has no result yet.
    this.pendingIndexByTitle = new Map();
    // These are the errors that belong to no single test.
    this.errors = [];
  }

  announce({ title, skip, todo }) {
    this.hasTests = true;
    const index = report.announce(this.file, title);
    if (skip || todo) {
      report.record(index, "skipped");
    } else {
      this.pendingIndexByTitle.set(title, index);
    }
  }

  record({ title, err, knownFailing }) {
    const index = this.pendingIndexByTitle.get(title);
    if (!this.pendingIndexByTitle.delete(title)) {
      return;
    }
    if (err) {
      report.record(index, "failed", describe(err));
    } else if (knownFailing) {
      report.recordExpectedFailure(index);
    } else {
      report.record(index, "passed");
    }
  }

  /** An error fails the tests that it kept from finishing, as it does in AVA's own report. */
  finish() {
    if (this.isFinished) {
      return;
    }
    this.isFinished = true;

    const message = this.errors[0] ?? "Error: the test never finished";
    for (const index of this.pendingIndexByTitle.values()) {
      report.record(index, "failed", message);
    }
    if (!this.hasTests && this.errors.length > 0) {
      report.recordLoadFailure(this.file, message);
      return;
    }
    for (const error of this.errors.slice(this.pendingIndexByTitle.size > 0 ? 1 : 0)) {
      report.recordOutsideFailure(this.file, error);
    }
    this.pendingIndexByTitle.clear();
  }
}

/** A failed assertion has its values in `formattedDetails`, or in `values` before AVA 6. */
function describe(error) {
  const details = (error.formattedDetails ?? error.values ?? []).map(
    ({ label, formatted }) => `${label}\n${formatted}`,
  );
  const text = error.message || error.formattedError || error.formatted;
  const parts = details[0]?.startsWith(text) ? details : [text, ...details];
  const summary = parts.filter(Boolean).join(" ").replace(/\s+/g, " ");
  const message = summary || `t.${error.assertion}() failed`;
  return [report.describeError({ ...error, message }), ...details].join("\n");
}

function handleFileEvent(testFile, event) {
  switch (event.type) {
    case "selected-test":
      testFile.announce(event);
      break;
    case "test-passed":
    case "test-failed":
      testFile.record(event);
      break;
    case "hook-failed":
    case "internal-error":
    case "uncaught-exception":
    case "unhandled-rejection":
      testFile.errors.push(describe(event.err));
      break;
    case "missing-ava-import":
      testFile.errors.push("Error: the file does not import AVA");
      break;
    case "process-exit":
      testFile.errors.push("Error: process.exit() was called");
      break;
    case "worker-stderr":
      testFile.stderr = (testFile.stderr + Buffer.from(event.chunk)).slice(-MAX_STDERR_LENGTH);
      break;
    case "worker-failed":
      if (testFile.errors.length === 0) {
        const { err } = event;
        testFile.errors.push(err ? describe(err) : report.describeFailedProcess(testFile.stderr));
      }
      testFile.finish();
      break;
    case "worker-finished":
      testFile.finish();
      break;
  }
}

function followRun({ files, status }) {
  // AVA goes on to run this very list.
  const selected = files.filter((file) => report.isFileSelected(report.projectPath(file)));
  const isNarrowed = selected.length < files.length;
  if (isNarrowed && selected.length === 0) {
    report.finishWithStatus(0);
    process.exit(0);
  }
  files.splice(0, files.length, ...selected);

  const testFiles = new Map();
  const { emitStateChange, suggestExitCode } = status;

  status.emitStateChange = function (event) {
    if (event.testFile) {
      if (!testFiles.has(event.testFile)) {
        testFiles.set(event.testFile, new TestFile(report.projectPath(event.testFile)));
      }
      handleFileEvent(testFiles.get(event.testFile), event);
    } else if (event.type === "timeout") {
      // AVA now stops every worker that is still running.
      for (const testFile of testFiles.values()) {
        testFile.errors.push(`Error: AVA timed out, with no result for ${event.period} ms`);
      }
    } else if (event.err && testFiles.size === 0) {
      report.recordLoadFailure("", describe(event.err));
    } else if (event.err) {
      report.recordOutsideFailure("", describe(event.err));
    }
    return emitStateChange.call(this, event);
  };

  status.suggestExitCode = function (circumstances) {
    testFiles.forEach((testFile) => testFile.finish());
    const expectedStatus = report.hasFailures() ? report.FAILED_TESTS_STATUS : 0;
    report.finishWithStatus(expectedStatus);

    // AVA fails if it finds no tests, but the selected files may well have none.
    const isEmptySelection = isNarrowed && !this.stats.selectedTests;
    return expectedStatus || (isEmptySelection ? 0 : suggestExitCode.call(this, circumstances));
  };
}

function patchApi(Api) {
  const { emit, run } = Api.prototype;
  Api.prototype.run = function (...parameters) {
    this.options.failFast = false;
    return run.apply(this, parameters);
  };
  Api.prototype.emit = function (name, plan) {
    if (name === "run") {
      followRun(plan);
    }
    return emit.call(this, name, plan);
  };
}

const ava = findRunningPackage("ava");
if (ava) {
  stopPreloading();
  report = require("./report.cjs");
  // With CI set, a missing snapshot makes its test fail instead of being written.
  process.env.CI = "true";

  const apiFile = path.join(ava.folder, "lib", "api.js");
  if (ava.manifest.type === "module") {
    // AVA reads its settings and looks for files before a run, so this is done in time.
    setImmediate(async () => patchApi((await import(pathToFileURL(apiFile).href)).default));
  } else {
    afterLoading(apiFile, patchApi);
  }
}
