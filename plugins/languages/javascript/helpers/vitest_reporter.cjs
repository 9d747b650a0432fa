// A vitest reporter that writes the report.
"use strict";

const report = require("./report.cjs");

const OUTCOME_BY_STATE = { pass: "passed", fail: "failed" };

function errorsOf(task) {
  const errors = task.result?.state === "fail" ? (task.result.errors ?? []) : [];
  return errors.map(report.describeError);
}

/** Records a test, or a suite with all that is in it. A suite's own errors come from its hooks. */
function recordTask(file, task, titles) {
  if (task.type !== "suite") {
    const index = report.announce(file, titles.filter(Boolean).join(" > "), task.file?.projectName);
    const outcome = OUTCOME_BY_STATE[task.result?.state] ?? "skipped";
    if (outcome === "passed" && task.fails) {
      report.recordExpectedFailure(index);
    } else {
      report.record(index, outcome, errorsOf(task).join("\n"));
    }
    return;
  }

  for (const child of task.tasks) {
    recordTask(file, child, [...titles, child.name]);
  }
  for (const message of errorsOf(task)) {
    report.recordOutsideFailure(file, message);
  }
}

function recordFile(fileTask) {
  const file = report.projectPath(fileTask.filepath);
  if (fileTask.tasks.length === 0 && fileTask.result?.state === "fail") {
    report.recordLoadFailure(file, errorsOf(fileTask).join("\n"));
  } else {
    recordTask(file, fileTask, []);
  }
}

module.exports = class Reporter {
  onInit(vitest) {
    this.ignoresUnhandledErrors = vitest.config.dangerouslyIgnoreUnhandledErrors;
  }

  // Vitest 3 calls both of these methods. Older versions call only the second, and newer the first.
  onTestRunEnd(modules, unhandledErrors) {
    const fileTasks = modules.map((testModule) => testModule.task);
    this.onFinished(fileTasks, unhandledErrors);
  }

  onFinished(fileTasks = [], unhandledErrors = []) {
    if (this.hasFinished) {
      return;
    }
    this.hasFinished = true;

    fileTasks.forEach(recordFile);
    for (const error of this.ignoresUnhandledErrors ? [] : unhandledErrors) {
      report.recordOutsideFailure("", report.describeError(error));
    }
    report.finish();
  }
};
