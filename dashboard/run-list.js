// Lists the runs a page at a time, with a search field and a status filter.
//
// The search, the filter and the page are kept in the address, so that Back and a link keep them.

import { getJson } from "./api.js";
import { columnHeading, createSlot, element, table } from "./dom.js";
import { errorBox, showErrorsIn } from "./errors.js";
import { formatAge, formatDuration, formatMoney, formatName } from "./format.js";
import { poll } from "./poll.js";
import { issueReference, runStatus, runTitle, statusBadge } from "./run-labels.js";

const REFRESH_SECONDS = 3;
const PAGE_SIZE = 25;
const ORIGIN_NAMES = { cli: "the command line", api: "the API", webhook: "GitHub" };

// The status filter offers both, but the API has a separate parameter for each.
const STATES = ["running", "queued", "awaiting_approval"];
const VERDICTS = ["verified", "unverified", "failed", "declined", "error", "cancelled", "rejected"];

/** Builds the list, and keeps it up to date. */
export function runList() {
  const address = new URLSearchParams(location.search);
  const searchInput = element("input.small", {
    type: "search",
    value: address.get("q"),
    placeholder: "Search",
    "aria-label": "Search runs",
  });
  const statusSelect = statusFilter(address.get("status"));
  const loadError = errorBox();
  const tableSlot = createSlot(runTable);
  const newerButton = element("button.small", { hidden: true, onclick: showNewerPage }, "Newer");
  const olderButton = element("button.small", { hidden: true, onclick: showOlderPage }, "Older");

  // A cursor is the last run of a page. This holds one for each page before the current one.
  let cursors = address.getAll("before");
  let nextCursor = null;
  let latestRequest = 0;

  async function loadPage() {
    latestRequest += 1;
    const request = latestRequest;
    const query = pageQuery(searchInput.value, statusSelect.value, cursors);
    const page = await getJson(`/runs?${query}`);
    // A slow reply must not replace the reply to a later request.
    if (request !== latestRequest) {
      return;
    }

    nextCursor = page.next;
    newerButton.hidden = cursors.length === 0;
    olderButton.hidden = !page.next;
    // The age is part of the slot's data, so that the table is drawn again when an age changes.
    const runs = page.runs.map((run) => ({ ...run, age: formatAge(run.created) }));
    const isFiltered = Boolean(searchInput.value || statusSelect.value);
    tableSlot.show(runs, isFiltered);
  }

  function refresh() {
    return showErrorsIn(loadError, loadPage);
  }

  function showChosenPage() {
    history.replaceState(null, "", addressOf(searchInput.value, statusSelect.value, cursors));
    refresh();
  }

  function showFirstPage() {
    cursors = [];
    showChosenPage();
  }

  function showNewerPage() {
    cursors.pop();
    showChosenPage();
  }

  function showOlderPage() {
    // After a double click, the next page's own cursor is not known yet.
    if (cursors.at(-1) !== nextCursor) {
      cursors.push(nextCursor);
    }
    showChosenPage();
  }

  // Drawing the table again would take the focus from a link in it.
  const isFocusElsewhere = () => !tableSlot.node.contains(document.activeElement);
  poll(REFRESH_SECONDS, refresh, isFocusElsewhere);

  const filters = element("div.row", { oninput: showFirstPage }, searchInput, statusSelect);
  return element(
    "section.card",
    { "aria-label": "Runs" },
    element("div.row.spread", null, element("h2", null, "Runs"), filters),
    loadError,
    tableSlot.node,
    element("div.row", null, newerButton, olderButton),
  );
}

function statusFilter(chosenStatus) {
  const statuses = [...STATES, ...VERDICTS];
  const anyOption = element("option", { value: "" }, "Any status");
  const options = statuses.map((value) => {
    return element("option", { value, selected: value === chosenStatus }, formatName(value));
  });
  return element("select.small", { "aria-label": "Status" }, anyOption, options);
}

function addressOf(search, status, cursors) {
  const pairs = [["q", search], ["status", status], ...cursors.map((cursor) => ["before", cursor])];
  const query = new URLSearchParams(pairs.filter(([, value]) => value)).toString();
  return query ? `/?${query}` : "/";
}

function pageQuery(search, status, cursors) {
  const query = new URLSearchParams({ limit: PAGE_SIZE, q: search });
  const statusParameter = STATES.includes(status) ? "state" : "verdict";
  query.set(statusParameter, status);
  if (cursors.length > 0) {
    query.set("before", cursors.at(-1));
  }
  return query;
}

function runTable(runs, isFiltered) {
  if (runs.length === 0) {
    const message = isFiltered ? "No run matches." : "No runs yet. Paste an issue's URL above.";
    return element("p.quiet", null, message);
  }
  const headings = [
    columnHeading("Run"),
    columnHeading("Status"),
    columnHeading("Time", "th.number.wide-only"),
    columnHeading("Cost", "th.number.wide-only"),
    columnHeading("Started", "th.number.wide-only"),
  ];
  return table("runs", headings, runs.map(runRow));
}

function runRow(run) {
  const link = element("a", { href: `/runs/${run.run_id}` }, runTitle(run));
  const followUpNote = run.kind === "follow_up" ? " · follow-up" : "";
  const subtitle = `${issueReference(run)}${followUpNote} · from ${ORIGIN_NAMES[run.origin]}`;
  const cost = run.tokens ? formatMoney(run.cost_usd) : "–";
  return element(
    "tr",
    null,
    element("td", null, link, element("div.quiet", null, subtitle)),
    element("td", null, statusBadge(runStatus(run))),
    element("td.number.wide-only", null, formatDuration(run.seconds)),
    element("td.number.wide-only", null, cost),
    element("td.number.quiet.wide-only", null, run.age),
  );
}
