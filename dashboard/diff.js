// Shows a patch file by file, with line numbers and colours.

import { card, element } from "./dom.js";

const MAX_LINES_PER_FILE = 1500;
const TONES_BY_MARKER = { "+": "good", "-": "bad", "@": "accent" };

const START_OF_FILE = /(?<=\n)(?=diff --git )/;
// Captures the first old and the first new line number of "@@ -12,7 +14,9 @@".
const HUNK_HEADER = /^@@ -(\d+)\S* \+(\d+)/;
// Matches all but the new path in "diff --git a/old b/new", where the paths may be in quotes.
const AROUND_NEW_PATH = /^.* "?b\/|"$/gs;
// Format characters, line and paragraph separators, and a carriage return inside a line.
const HIDDEN_CHARACTER = /[\p{Cf}\p{Zl}\p{Zp}]|\r(?!$)/gu;

/** Draws the card for `patch`, or nothing if the patch is empty. */
export function diffCard(patch, downloadUrl) {
  if (!patch) {
    return null;
  }
  const files = patch.split(START_OF_FILE).map(fileSection);
  const linkAttributes = { href: downloadUrl, download: "patch.diff" };
  return card("Diff", files, element("a.quiet", linkAttributes, "Download the patch"));
}

function fileSection(filePatch) {
  const lines = filePatch.replace(/\n$/, "").split("\n");
  const path = lines[0].replace(AROUND_NEW_PATH, "");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const hunkLines = firstHunk < 0 ? [] : lines.slice(firstHunk);
  const rows = numberedRows(hunkLines.slice(0, MAX_LINES_PER_FILE));
  return element(
    "details.file",
    { open: true },
    fileSummary(path, hunkLines),
    element("div.scroll", { tabindex: 0 }, element("table", null, rows)),
    omissionNote(hunkLines),
  );
}

function fileSummary(path, hunkLines) {
  const added = hunkLines.filter((line) => line.startsWith("+")).length;
  const removed = hunkLines.filter((line) => line.startsWith("-")).length;
  return element(
    "summary",
    null,
    element("code", null, path),
    " ",
    element("span.result.good", null, `+${added}`),
    " ",
    element("span.result.bad", null, `−${removed}`),
  );
}

function numberedRows(hunkLines) {
  const rows = [];
  let oldNumber = 0;
  let newNumber = 0;
  for (const line of hunkLines) {
    const header = line.match(HUNK_HEADER);
    if (header) {
      oldNumber = Number(header[1]);
      newNumber = Number(header[2]);
    }

    const marker = line[0];
    const isInOldFile = marker === " " || marker === "-";
    const isInNewFile = marker === " " || marker === "+";
    const cells = [
      element("td.number", null, isInOldFile && oldNumber),
      element("td.number", null, isInNewFile && newNumber),
      element("td", null, revealHiddenCharacters(line)),
    ];
    const tone = TONES_BY_MARKER[marker] ?? "";
    rows.push(element(`tr.${tone}`, null, cells));

    if (isInOldFile) {
      oldNumber += 1;
    }
    if (isInNewFile) {
      newNumber += 1;
    }
  }
  return rows;
}

function omissionNote(hunkLines) {
  if (hunkLines.length === 0) {
    return element("pre.quiet", null, "Its contents are binary, empty or unchanged.");
  }
  if (hunkLines.length > MAX_LINES_PER_FILE) {
    return element("pre.quiet", null, "The rest is in the download.");
  }
  return null;
}

/** Someone is about to approve this code, so no character may reorder or hide a part of it. */
function revealHiddenCharacters(line) {
  return line.replace(HIDDEN_CHARACTER, (character) => {
    const codePoint = character.codePointAt(0).toString(16).toUpperCase();
    return `‹U+${codePoint}›`;
  });
}
