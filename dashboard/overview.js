// Shows the server at a glance: its current totals, and its runs and their cost for each day.

import { getJson } from "./api.js";
import { columnChart } from "./charts.js";
import { card, createSlot, element } from "./dom.js";
import { formatCount, formatMoney } from "./format.js";
import { sum } from "./numbers.js";
import { poll } from "./poll.js";

const REFRESH_SECONDS = 3;
const COST_SERIES = [{ name: "Cost", tone: "accent" }];
const RUN_SERIES = [
  { name: "Verified", tone: "good" },
  { name: "Unverified", tone: "notice" },
  { name: "Failed", tone: "bad" },
  { name: "Other", tone: "faint" },
];

/** Builds the overview, and keeps it up to date. */
export function overview() {
  const slot = createSlot(drawSummary);

  async function refresh() {
    let summary;
    try {
      summary = await getJson("/summary");
    } catch {
      // The list of runs already says so when the server cannot be reached.
      return;
    }
    slot.show(summary);
  }

  poll(REFRESH_SECONDS, refresh);
  return slot.node;
}

function drawSummary(summary) {
  const hasRuns = Object.keys(summary.runs).length > 0;
  return [tiles(summary), hasRuns && dailyCharts(summary.days)];
}

function tiles({ runs, spent_today: spentToday, limits }) {
  const running = countWithStatus(runs, "running");
  const queued = countWithStatus(runs, "queued");
  const awaitingApproval = countWithStatus(runs, "awaiting_approval");
  const verified = countWithStatus(runs, "verified");
  return element(
    "div.tiles",
    null,
    tile("Running", `${running} of ${limits.workers}`, `${queued} queued`),
    tile("Awaiting approval", awaitingApproval, "not published yet"),
    tile("Verified", formatCount(verified), `of ${formatCount(countAll(runs))} runs`),
    tile("Spent today", formatMoney(spentToday), `of ${formatMoney(limits.daily_spend)}`),
  );
}

function tile(label, value, note) {
  return element(
    "div.card.tile",
    null,
    element("span.quiet", null, label),
    element("strong", null, value),
    element("span.quiet", null, note),
  );
}

function dailyCharts(days) {
  const runPoints = days.map(runsOfDay);
  const costPoints = days.map((day) => ({ label: day.date, values: [day.cost_usd] }));
  return element(
    "div.pair",
    null,
    card("Runs a day", columnChart(RUN_SERIES, runPoints, formatCount)),
    card("Cost a day", columnChart(COST_SERIES, costPoints, formatMoney)),
  );
}

/** Returns a chart's point, whose values are in the order of `RUN_SERIES`. */
function runsOfDay({ date, runs }) {
  const verified = countWithStatus(runs, "verified");
  const unverified = countWithStatus(runs, "unverified");
  const failed = countWithStatus(runs, "failed") + countWithStatus(runs, "error");
  const other = countAll(runs) - verified - unverified - failed;
  return { label: date, values: [verified, unverified, failed, other] };
}

function countWithStatus(countsByStatus, status) {
  return countsByStatus[status] ?? 0;
}

function countAll(countsByStatus) {
  return sum(Object.values(countsByStatus));
}
