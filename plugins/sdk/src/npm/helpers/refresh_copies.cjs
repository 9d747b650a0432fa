// Some package managers install a package of the repository as a copy, where npm makes a link. This
// makes each such copy hold the files that its source folder has now.
//
// The arguments are the repository's root, and then the folder of each of its installed packages.
"use strict";

const fs = require("fs");
const path = require("path");

const SECTIONS = ["dependencies", "devDependencies", "optionalDependencies"];
const SKIPPED_NAMES = ["node_modules", ".git"];

const [root, ...folders] = process.argv.slice(1).map((folder) => fs.realpathSync(folder));
const refreshedCopies = new Set();

function readPackage(folder) {
  try {
    return JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  } catch {
    return {};
  }
}

const folderByName = new Map(folders.map((folder) => [readPackage(folder).name, folder]));

function findSource(folder, name, range) {
  if (range.startsWith("workspace:")) return folderByName.get(name);
  const source = path.resolve(folder, range.replace(/^file:/, ""));
  return /^(file:|\.\.?\/)/.test(range) && folders.includes(source) ? source : undefined;
}

// This looks for a package in the way that Node.js does.
function findInstalled(importer, name) {
  for (let folder = importer; folder.startsWith(root); folder = path.dirname(folder)) {
    const candidate = path.join(folder, "node_modules", name);
    if (fs.existsSync(candidate)) return fs.realpathSync(candidate);
  }
  return undefined;
}

function mirror(source, copy) {
  const list = (folder) => fs.readdirSync(folder).filter((name) => !SKIPPED_NAMES.includes(name));
  const oldModes = new Map();
  fs.mkdirSync(copy, { recursive: true });
  for (const name of list(copy)) {
    const stats = fs.lstatSync(path.join(copy, name));
    const original = fs.lstatSync(path.join(source, name), { throwIfNoEntry: false });
    if (stats.isDirectory() && original?.isDirectory()) continue;
    if (stats.isFile()) oldModes.set(name, stats.mode);
    fs.rmSync(path.join(copy, name), { recursive: true });
  }

  for (const name of list(source)) {
    const from = path.join(source, name);
    const to = path.join(copy, name);
    const stats = fs.lstatSync(from);
    if (stats.isDirectory()) {
      mirror(from, to);
    } else if (stats.isSymbolicLink()) {
      fs.symlinkSync(path.resolve(source, fs.readlinkSync(from)), to);
    } else {
      fs.copyFileSync(from, to);
      // The package manager has made the package's programs executable.
      fs.chmodSync(to, stats.mode | (oldModes.get(name) ?? 0));
    }
  }
}

// `importer` is the folder from which the package in `folder` runs: that folder itself, or a copy.
function refreshDependencies(folder, importer) {
  const manifest = readPackage(folder);
  for (const [name, range] of SECTIONS.flatMap((section) => Object.entries(manifest[section] ?? {}))) {
    const source = findSource(folder, name, String(range));
    const copy = source && findInstalled(importer, name);
    const isCopy = copy?.startsWith(root) && copy.includes("/node_modules/", root.length);
    if (isCopy && !refreshedCopies.has(copy)) {
      refreshedCopies.add(copy);
      mirror(source, copy);
      refreshDependencies(source, copy);
    }
  }
}

for (const folder of folders) refreshDependencies(folder, folder);
