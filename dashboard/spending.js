// Charts the time, the tokens and the money that a run has spent.

import { barChart, columnChart } from "./charts.js";
import { card } from "./dom.js";
import { formatCount, formatDuration, formatMoney } from "./format.js";
import { sum } from "./numbers.js";
import { STAGE_LABELS } from "./stages.js";

const MAX_CALLS_SHOWN = 60;
const TOKEN_SERIES = [
  { name: "Cached", tone: "faint" },
  { name: "New", tone: "accent" },
  { name: "Output", tone: "good" },
];

/** Draws each card that has data. `callUsages` has the token counts of each call to the model. */
export function spendingCards(visits, totalUsage, callUsages) {
  return [
    visits.length > 0 && timeCard(visits),
    callUsages.length > 0 && tokensCard(callUsages),
    totalUsage?.cost_usd > 0 && costCard(visits),
  ];
}

function timeCard(visits) {
  const secondsOf = (visit) => visit.seconds;
  return card("Time per stage", chartByStage(visits, secondsOf, formatDuration));
}

function costCard(visits) {
  const costOf = (visit) => visit.usage.cost_usd ?? 0;
  return card("Cost per stage", chartByStage(visits, costOf, formatMoney));
}

function tokensCard(callUsages) {
  const points = callUsages.map((usage, index) => {
    const newTokens = usage.input_tokens - usage.cached_tokens;
    return {
      label: `Call ${index + 1}`,
      values: [usage.cached_tokens, newTokens, usage.output_tokens],
    };
  });
  const latestPoints = points.slice(-MAX_CALLS_SHOWN);
  return card("Tokens per call", columnChart(TOKEN_SERIES, latestPoints, formatCount));
}

function chartByStage(visits, amountOf, format) {
  const rows = Object.entries(STAGE_LABELS).map(([stage, label]) => {
    const stageVisits = visits.filter((visit) => visit.stage === stage);
    const total = sum(stageVisits.map(amountOf));
    return { label, value: total, text: format(total) };
  });
  return barChart(rows.filter((row) => row.value > 0));
}
