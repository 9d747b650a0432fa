// A patch, file by file, with line numbers and colours.

import { card, h } from "./dom.js";

const MOST_LINES = 1500;

function file(text) {
  const lines = text.replace(/\n$/, "").split("\n");
  const start = lines.findIndex((line) => line.startsWith("@@"));
  const body = start < 0 ? [] : lines.slice(start);
  let [before, after] = [0, 0];
  const row = (line) => {
    const hunk = line.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const numbers = [" -".includes(line[0]) && before++, " +".includes(line[0]) && after++];
    const tone = { "+": "good", "-": "bad", "@": "accent" }[line[0]] ?? "";
    return h(`tr.${tone}`, null, numbers.map((number) => h("td.number", null, number)), h("td", null, visible(line)));
  };
  const marked = (mark) => body.filter((line) => line[0] === mark).length;
  const name = lines[0].replace(/^.* "?b\/|"$/gs, "");
  const rest = start < 0 ? "Its contents are binary, empty or unchanged." : body.length > MOST_LINES && "The rest is in the download.";
  return h(
    "details.file",
    { open: true },
    h("summary", null, h("code", null, name), " ", h("span.result.good", null, `+${marked("+")}`), " ", h("span.result.bad", null, `−${marked("-")}`)),
    h("div.scroll", { tabindex: 0 }, h("table", null, body.slice(0, MOST_LINES).map(row))),
    rest && h("pre.quiet", null, rest),
  );
}

/** Someone is about to approve this code, so no character may reorder or hide a part of it. */
const visible = (line) => line.replace(/[\p{Cf}\p{Zl}\p{Zp}]|\r(?!$)/gu, (character) => `‹U+${character.codePointAt(0).toString(16).toUpperCase()}›`);

export const diffCard = (patch, url) =>
  patch && card("Diff", patch.split(/(?<=\n)(?=diff --git )/).map(file), h("a.quiet", { href: url, download: "patch.diff" }, "Download the patch"));
