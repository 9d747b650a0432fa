// Shows a patch file by file, with line numbers, and with what the evidence says about each line.

import { card, element } from "./dom.js";

const MAX_LINES_PER_FILE = 1500;
const TONES_BY_MARKER = { "+": "good", "-": "bad", "@": "accent" };
const MODE_NAMES = {
  100644: "plain file",
  100755: "executable",
  120000: "symbolic link",
  160000: "submodule",
};

// Characters that are drawn as nothing, line and paragraph separators, control characters other
// than a tab, and a carriage return inside a line.
const HIDDEN_IN_LINE = /[\p{DI}\p{Cf}\p{Zl}\p{Zp}]|(?![\t\r])\p{Cc}|\r(?!$)/gu;
// In a path, any blank can mislead, apart from a plain space within it.
const HIDDEN_IN_PATH = /[\p{DI}\p{Cf}\p{Cc}]|(?! )\p{Z}|^ | $/gu;

/** Returns a `{ path, line, text }` for each surviving mutant and each echo. */
export function lineNotesOf(evidence) {
  const survivors = (evidence?.mutants ?? []).filter((mutant) => !mutant.killed);
  const survivorNotes = survivors.map(({ path, line, change }) => {
    return { path, line, text: `A mutant survives. No test notices this change: ${change}` };
  });
  const echoNotes = (evidence?.echoes ?? []).map(({ path, line, literal }) => {
    return { path, line, text: `This singles out ${literal}, from the new test or the issue.` };
  });
  return [...survivorNotes, ...echoNotes];
}

/** Draws the card for the `files` that the server has parsed, or nothing if there are none. */
export function diffCard(files, lineNotes, downloadUrl) {
  if (files.length === 0) {
    return null;
  }
  const sections = files.map((file) => {
    return fileSection(file, lineNotes.filter((note) => note.path === file.new_path));
  });
  const linkAttributes = { href: downloadUrl, download: "patch.diff" };
  return card("Diff", sections, element("a.quiet", linkAttributes, "Download the patch"));
}

function fileSection(file, notes) {
  const rows = file.lines.slice(0, MAX_LINES_PER_FILE).map((line) => {
    const ownNotes = notes.filter((note) => note.line === line.new_number);
    return [lineRow(line), ownNotes.map(noteRow)];
  });
  return element(
    "details.file",
    { open: true },
    fileSummary(file),
    rows.length > 0 && element("div.scroll", { tabindex: 0 }, element("table", null, rows)),
    omissionNote(file),
  );
}

function fileSummary(file) {
  const count = (marker) => file.lines.filter((line) => line.marker === marker).length;
  const paths = new Set([file.old_path, file.new_path].filter((path) => path !== null));
  const [firstPath, secondPath] = [...paths].map((path) => {
    return element("code", null, reveal(path, HIDDEN_IN_PATH));
  });
  return element(
    "summary",
    null,
    firstPath,
    secondPath && ["→ ", secondPath],
    fileLabels(file).map((label) => [" ", element("span.badge.notice", null, label)]),
    " ",
    element("span.result.good", null, `+${count("+")}`),
    " ",
    element("span.result.bad", null, `−${count("-")}`),
  );
}

/** Names all that happens to a file besides an edit of its text. */
function fileLabels({ old_path: oldPath, new_path: newPath, old_mode: oldMode, new_mode: newMode }) {
  const nameOf = (mode) => MODE_NAMES[mode] ?? `mode ${mode}`;
  const labels = [];
  if (oldPath === null) {
    labels.push("added");
  } else if (newPath === null) {
    labels.push("deleted");
  } else if (oldPath !== newPath) {
    labels.push("renamed");
  }

  const mode = newMode ?? oldMode;
  if (oldMode && newMode && oldMode !== newMode) {
    labels.push(`${nameOf(oldMode)} → ${nameOf(newMode)}`);
  } else if (mode && mode !== "100644") {
    labels.push(nameOf(mode));
  }
  return labels;
}

function lineRow({ marker, old_number: oldNumber, new_number: newNumber, text }) {
  const shownText = marker === "@" ? text : marker + text;
  return element(
    `tr.${TONES_BY_MARKER[marker] ?? ""}`,
    null,
    element("td.number", null, oldNumber),
    element("td.number", null, newNumber),
    element("td", null, reveal(shownText, HIDDEN_IN_LINE)),
  );
}

function noteRow({ text }) {
  const cell = element("td", null, reveal(text, HIDDEN_IN_LINE));
  return element("tr.notice.line-note", null, element("td", { colspan: 2 }), cell);
}

function omissionNote({ is_binary: isBinary, lines }) {
  if (isBinary) {
    return element("pre.quiet", null, "Its contents are binary, and are not shown.");
  }
  if (lines.length > MAX_LINES_PER_FILE) {
    const count = lines.length - MAX_LINES_PER_FILE;
    return element("pre.problem", null, `${count} more lines are only in the download.`);
  }
  return null;
}

/** Someone is about to approve this code, so no character may reorder or hide a part of it. */
function reveal(text, hiddenCharacters) {
  return text.replace(hiddenCharacters, (character) => {
    const codePoint = character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");
    return `‹U+${codePoint}›`;
  });
}
