// Selects node-tap's files and writes the report, from within its main process.
//
// tap's own output does not tie a crash to its file. Every version starts one process for each file
// and pipes it into a TAP parser, so this follows those processes and their parsers.
"use strict";

const childProcess = require("child_process");
const { statSync } = require("fs");
const { syncBuiltinESMExports } = require("module");
const { inspect } = require("util");
const { findRunningPackage, stopPreloading } = require("./preload.cjs");

const MAX_STDERR_LENGTH = 3000;
const LOADER_OPTIONS = ["-r", "--require", "--import", "--loader"];
// This is the name of the case for what a file checks outside any `t.test`.
const TOP_LEVEL_NAME = "(top level)";
// The parser makes up a plan with this comment for a file that prints no TAP.
const NO_OUTPUT_COMMENT = "no tests found";

// This is loaded only in tap's main process, because loading it starts the report.
let report;
let runningFileCount = 0;

/** Returns the options that make tap print plain TAP, go on after a failure and ignore coverage. */
function optionsFor(majorVersion) {
  const options = ["--reporter=tap", "--no-bail"];
  if (majorVersion >= 18) {
    return [...options, "--disable-coverage", "--allow-empty-coverage"];
  }
  return [...options, "--no-coverage", ...(majorVersion >= 15 ? ["--no-check-coverage"] : [])];
}

function describe({ name, diag }) {
  const { diff, stack, type, wanted, found, tapCaught } = diag ?? {};
  let cause = tapCaught ? `${type ?? "Error"}: ${name}` : name;
  if (typeof diff === "string") {
    const changedLines = diff.split("\n").filter((line) => /^[-+](?![-+]{2} )/.test(line));
    cause += `: ${changedLines.join(" ").replace(/\s+/g, " ")}`;
  } else if (wanted !== undefined || found !== undefined) {
    const show = (value) => inspect(value, { breakLength: Infinity });
    cause += `: expected ${show(wanted)}, got ${show(found)}`;
  }
  return [cause, diff, stack].filter(Boolean).join("\n");
}

/** Follows the parser of one file or one subtest. A subtest gets its title only when it ends. */
class Test {
  constructor(parser, onSubtestEnd) {
    this.assertionCount = 0;
    this.failures = [];
    // Each is a list of titles that starts below this test, with an outcome and a message.
    this.results = [];
    this.openSubtest = undefined;

    parser.on("child", (child) => {
      this.openSubtest = new Test(child);
    });
    parser.on("assert", (point) => {
      this.addPoint(point);
      onSubtestEnd?.(this.results.splice(0));
    });
  }

  addPoint(point) {
    const subtest = this.openSubtest;
    this.openSubtest = undefined;
    // Old parsers leave the duration in a name that has a `#` of its own.
    const title = (point.name ?? "").replace(/ # time=[\d.]+m?s$/, "").trim() || "(unnamed test)";

    if (point.skip || point.todo) {
      // A skipped subtest looks like a skipped assertion, so both become cases.
      this.results.push({ titles: [title], outcome: "skipped" });
    } else if (subtest) {
      this.results.push({ titles: [title], ...subtest.outcome(point) });
      for (const result of subtest.results) {
        this.results.push({ ...result, titles: [title, ...result.titles] });
      }
    } else {
      this.assertionCount++;
      if (!point.ok) {
        this.failures.push(point);
      }
    }
  }

  /** A failed subtest is a case of its own, so it does not fail the test around it. */
  outcome(closingPoint) {
    const isExplained = this.results.some((result) => result.outcome === "failed");
    const failure = this.failures[0] ?? (closingPoint.ok || isExplained ? undefined : closingPoint);
    return failure ? { outcome: "failed", message: describe(failure) } : { outcome: "passed" };
  }
}

function followFile(file, child) {
  let test;
  let plan;
  let hasFailedSubtest = false;
  let hasSubtests = false;
  let stderr = "";
  const record = ({ titles, outcome, message }) =>
    report.record(report.announceNested(file, titles), outcome, message);

  const { pipe } = child.stdout;
  child.stdout.pipe = function (destination, options) {
    if (typeof destination.parse === "function") {
      destination.on("plan", (found) => (plan = found));
      test = new Test(destination, (results) => {
        hasSubtests = hasSubtests || results.length > 0;
        hasFailedSubtest = hasFailedSubtest || results.some(({ outcome }) => outcome === "failed");
        results.forEach(record);
      });
    }
    return pipe.call(this, destination, options);
  };
  child.stderr.on("data", (chunk) => {
    stderr = (stderr + chunk).slice(-MAX_STDERR_LENGTH);
    process.stderr.write(chunk);
  });

  runningFileCount++;
  child.on("close", (status, signal) => {
    // Without its parser nothing is known of the file, so the run stays unfinished.
    if (!test) {
      return;
    }
    runningFileCount--;
    const titles = [TOP_LEVEL_NAME];
    const processFailure = report.describeFailedProcess(stderr || signal || "");
    const hasResults = hasSubtests || test.assertionCount > 0;
    const thrown = test.failures.find((point) => point.diag?.tapCaught);

    if (thrown) {
      // The error has kept the rest of the file from declaring its tests.
      report.recordLoadFailure(file, describe(thrown));
    } else if (test.failures.length > 0) {
      record({ titles, outcome: "failed", message: describe(test.failures[0]) });
    } else if (!hasResults && /^AssertionError/.test(processFailure)) {
      // tap also runs plain programs, which use Node's `assert`.
      record({ titles, outcome: "failed", message: processFailure });
    } else if (hasResults ? !plan : status !== 0) {
      report.recordLoadFailure(file, processFailure);
    } else {
      const isPlainProgram = !hasResults && (!plan || plan.comment === NO_OUTPUT_COMMENT);
      if (test.assertionCount > 0 || isPlainProgram) {
        record({ titles, outcome: "passed" });
      }
      if (signal || (status !== 0 && !hasFailedSubtest)) {
        report.recordOutsideFailure(file, processFailure);
      }
    }
  });
}

/** Returns the test file among the arguments for Node.js. An executable test is the command itself. */
function findTestFile(command, parameters) {
  const isTestFile = (word, index) =>
    !LOADER_OPTIONS.includes(parameters[index - 1]) &&
    !word.includes("/node_modules/") &&
    statSync(word, { throwIfNoEntry: false })?.isFile();
  const words = parameters.map((word) => (String(word).startsWith("-") ? "" : String(word)));
  return report.projectPath(words.find(isTestFile) ?? command);
}

function patchSpawn() {
  const { spawn } = childProcess;
  childProcess.spawn = function (command, parameters, options) {
    const isTest = options?.env?.TAP === "1" && Array.isArray(options.stdio);
    if (!isTest) {
      return spawn.apply(this, arguments);
    }
    const file = findTestFile(command, parameters);
    if (!report.isFileSelected(file)) {
      return spawn("sh", ["-c", "echo '1..0 # SKIP not selected'"], options);
    }

    const stdio = options.stdio.map((stream, index) => (index === 2 ? "pipe" : stream));
    const child = spawn(command, parameters, { ...options, stdio });
    followFile(file, child);
    return child;
  };
  syncBuiltinESMExports();
}

const tap = findRunningPackage("tap");
if (tap) {
  stopPreloading();
  report = require("./report.cjs");

  const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
  process.argv.splice(end, 0, ...optionsFor(parseInt(tap.manifest.version, 10)));
  patchSpawn();
  process.on("exit", () => {
    if (runningFileCount === 0) {
      report.recordEnd();
    }
  });
}
