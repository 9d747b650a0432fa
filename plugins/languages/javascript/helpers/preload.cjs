// Helps a hook to find the process of its framework.
//
// preload.sh has every Node.js process load the hook, since a launcher such as npx may come first.
"use strict";

const { readFileSync, realpathSync } = require("fs");
const Module = require("module");
const path = require("path");
const { isMainThread } = require("worker_threads");

const HOOK_OPTION = /--require "[^"]*\/reporter\.cjs" ?/;

/** Keeps the hook from the processes that this one starts, and from the eyes of the tests. */
function stopPreloading() {
  const options = (process.env.NODE_OPTIONS ?? "").replace(HOOK_OPTION, "");
  if (options) {
    process.env.NODE_OPTIONS = options;
  } else {
    delete process.env.NODE_OPTIONS;
  }
}

function readPackage(folder) {
  try {
    return JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
  } catch {
    return {};
  }
}

/** If this process runs the program of the package `name`, returns that package and its folder. */
function findRunningPackage(name) {
  let program;
  try {
    program = realpathSync(process.argv[1]);
  } catch {
    return undefined;
  }
  for (let folder = path.dirname(program); folder !== "/"; folder = path.dirname(folder)) {
    const manifest = readPackage(folder);
    if (manifest.name) {
      return isMainThread && manifest.name === name ? { folder, manifest } : undefined;
    }
  }
  return undefined;
}

/** Calls `patch` once for each CommonJS module whose path ends with `suffix`, after it has loaded. */
function afterLoading(suffix, patch) {
  const { load } = Module.prototype;
  Module.prototype.load = function (file) {
    const result = load.call(this, file);
    if (isMainThread && file.endsWith(suffix)) {
      patch(this.exports, file);
    }
    return result;
  };
}

module.exports = { afterLoading, findRunningPackage, stopPreloading };
