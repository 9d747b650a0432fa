// A reporter for `node --test` that writes the report.
"use strict";
const report = require("./report.cjs");

module.exports = async function* reporter(events) {
  const [titles, stderr] = [[], new Map()];
  for await (const { type, data } of events) {
    const file = report.relative(data?.file);
    if (type === "test:stderr") stderr.set(file, ((stderr.get(file) ?? "") + data.message).slice(-3000));
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;

    const error = data.details?.error;
    if (data.nesting === 0 && report.relative(data.name) === file) {
      // The file itself is reported only if it has no test or its process failed.
      const said = stderr.get(file) ?? "";
      if (error) report.unbuilt(file, `${said.match(/^\w*Error.*/m) ?? "the file's process failed"}\n${said}`);
    } else if (data.details?.type !== "suite" || (error && error.failureType !== "subtestsFailed")) {
      const index = report.due(file, [...titles.slice(0, data.nesting), data.name].join(" > "));
      const event = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
      report.record(index, event, error ? report.explain(error.cause ?? error) : "");
    }
  }
  report.end();
  yield "";
};
