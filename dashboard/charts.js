// Draws bar charts and column charts from plain elements. Each also gives its numbers as text.

import { element } from "./dom.js";
import { sum } from "./numbers.js";

// A chart with fewer columns has no labels under it.
const MIN_COLUMNS_FOR_LABELS = 9;

/** Draws a horizontal bar for each `{ label, value, text, tone }` in `rows`. */
export function barChart(rows) {
  const largest = Math.max(...rows.map((row) => row.value));
  const cells = rows.map((row) => barCells(row, largest));
  return element("div.bars", null, cells);
}

function barCells({ label, value, text, tone = "accent" }, largest) {
  return [
    element("span", null, label),
    element(`div.bar.${tone}`, { style: { width: percentage(value, largest) } }),
    element("span.number.quiet", null, text),
  ];
}

/**
 * Draws a stacked column for each `{ label, values }` in `points`.
 *
 * `series` has a `{ name, tone }` for each of a point's values. `format` turns a value into text.
 */
export function columnChart(series, points, format) {
  const largest = Math.max(0, ...points.map((point) => sum(point.values)));
  const scale = element("span", null, `at most ${format(largest)}`);
  const columns = points.map((point) => column(point, { series, largest, format }));
  return element(
    "figure.chart.quiet",
    null,
    element("div.row.spread", null, legend(series), scale),
    element("div.columns", null, columns),
    points.length >= MIN_COLUMNS_FOR_LABELS && firstAndLastLabels(points),
  );
}

function legend(series) {
  const keys = series.map(({ name, tone }) => element(`span.key.${tone}`, null, name));
  return element("span.row", null, series.length > 1 && keys);
}

function column({ label, values }, { series, largest, format }) {
  const namedValues = values.map((value, index) => `${series[index].name} ${format(value)}`);
  const description = `${label}: ${namedValues.join(", ")}`;
  const segments = values.map((value, index) => {
    const style = { height: percentage(value, largest) };
    return value > 0 && element(`span.${series[index].tone}`, { style });
  });
  const attributes = { title: description, role: "img", "aria-label": description };
  return element("div.column", attributes, segments);
}

function firstAndLastLabels(points) {
  const first = element("span", null, points[0].label);
  const last = element("span", null, points.at(-1).label);
  return element("div.row.spread", null, first, last);
}

function percentage(value, largest) {
  const percent = largest > 0 ? (100 * value) / largest : 0;
  return `${percent}%`;
}
