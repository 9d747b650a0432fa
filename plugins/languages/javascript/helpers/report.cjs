// The reporters' side of the exchange folder: the selection comes in and the report goes out.
"use strict";
// Tests replace parts of fs and JSON, so take what is needed before they run.
const { openSync, writeSync, existsSync } = require("fs");
const path = require("path");
const { stringify } = JSON;

const rows = require("./selection.json");
const descriptor = openSync(path.join(__dirname, "report.jsonl"), "a");
const project = process.cwd();
const ids = [];

const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value.slice(0, 4000)).toString() : value);
const emit = (fields) => writeSync(descriptor, stringify(fields, wellFormed) + "\n");

exports.relative = (file) => (file && existsSync(file) ? path.relative(project, file) : "");

exports.isSelected = (file, name) =>
  rows === null ||
  rows.some(([place, only, except]) =>
    only === null ? `${file}/`.startsWith(`${place}/`) : file === place && name === only && !except.includes(`${file}::${name}`),
  );

exports.due = (file, name) => {
  emit({ event: "due", index: ids.length, id: `${file}::${name}`, file, name });
  return ids.push(`${file}::${name}`) - 1;
};

exports.record = (index, event, message = "") => emit({ event, index, id: ids[index], message });

exports.unbuilt = (file, message) => emit({ event: "unbuilt", file, message });

exports.explain = (error) => {
  const frames = String(error?.stack ?? "").split("\n");
  const own = frames.filter((line) => /^\s+at /.test(line) && line.includes(project) && !line.includes("node_modules"));
  return [`${error?.name ?? "Error"}: ${error?.message ?? error}`, ...own].join("\n");
};

// The exit status is known only as the process ends.
exports.end = () => process.once("exit", (code) => emit({ event: "end", index: ids.length, status: Number(process.exitCode ?? code) }));
