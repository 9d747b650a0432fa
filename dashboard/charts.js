// Two kinds of chart, as plain elements. Each also says its numbers in words.

import { h } from "./dom.js";

const share = (value, most) => `${most > 0 ? (100 * value) / most : 0}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);

/** `rows` are `{label, value, text, tone}`. */
export function bars(rows) {
  const most = Math.max(...rows.map((row) => row.value));
  const cells = ({ label, value, text, tone = "accent" }) => [
    h("span", null, label),
    h(`div.bar.${tone}`, { style: { width: share(value, most) } }),
    h("span.number.quiet", null, text),
  ];
  return h("div.bars", null, rows.map(cells));
}

/** `series` are `[name, tone]`, and `points` are `{label, values}` with one value for each. */
export function columns(series, points, format) {
  const most = Math.max(0, ...points.map((point) => sum(point.values)));
  const said = ({ label, values }) => `${label}: ${values.map((value, at) => `${series[at][0]} ${format(value)}`).join(", ")}`;
  const part = (value, at) => value > 0 && h(`span.${series[at][1]}`, { style: { height: share(value, most) } });
  const column = (point) => h("div.column", { title: said(point), role: "img", "aria-label": said(point) }, point.values.map(part));
  const keys = series.length > 1 ? series.map(([name, tone]) => h(`span.key.${tone}`, null, name)) : [];
  return h(
    "figure.chart.quiet",
    null,
    h("div.row.spread", null, h("span.row", null, keys), h("span", null, `at most ${format(most)}`)),
    h("div.columns", null, points.map(column)),
    points.length > 8 && h("div.row.spread", null, h("span", null, points[0].label), h("span", null, points.at(-1).label)),
  );
}
