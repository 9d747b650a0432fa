// Lists what a run does, with a line for each event as it happens.

import { collapsedText, element } from "./dom.js";
import { formatDuration, formatName } from "./format.js";

const STAGES_WITHOUT_HEADING = ["execute_step", "reflect"];
const MAX_PREVIEW_LENGTH = 200;
// The list follows new lines only while it is scrolled to within this distance of its end.
const FOLLOW_DISTANCE_PIXELS = 40;

/** Makes the list. `add(event)` shows one event of the run's journal in `node`. */
export function createActivityList() {
  const list = element("ol.activity", { tabindex: 0, "aria-label": "Activity" });
  let latestToolCall;

  function add(event) {
    let line = null;
    if (event.event === "tool_called") {
      latestToolCall = toolCallDetails(event.call);
      // The "reviewed" event shows the review.
      if (event.call.name !== "submit_review") {
        line = element("li", null, latestToolCall);
      }
    } else if (event.event === "tool_answered") {
      appendToolResult(latestToolCall, event.result);
    } else {
      line = eventLine(event);
    }
    appendAndFollow(list, line);
  }

  return { node: list, add };
}

function appendAndFollow(list, line) {
  const visibleBottom = list.scrollTop + list.clientHeight;
  const wasAtEnd = visibleBottom >= list.scrollHeight - FOLLOW_DISTANCE_PIXELS;
  if (line) {
    list.append(line);
  }
  if (wasAtEnd) {
    list.scrollTop = list.scrollHeight;
  }
}

/** Returns null for an event that the list does not show. */
function eventLine(event) {
  switch (event.event) {
    case "stage_started":
      return stageLine(event);
    case "step_started":
      return element("li.stage", null, `Step ${event.number} of ${event.count}`);
    case "resumed":
      return element("li.stage", null, "Resumed");
    case "ready":
      return readyLine(event);
    case "issue_read":
      return issueLine(event.issue);
    case "runner_chosen":
      return element("li.quiet", null, `Testing with ${event.runner}: ${event.reason}`);
    case "note":
      return element("li.quiet", null, event.text);
    case "warning":
      return element("li.notice", null, event.text);
    case "testing":
      return testingLine(event.progress);
    case "replied":
      return replyLine(event.reply);
    case "reviewed":
      return reviewLine(event.review);
    default:
      return null;
  }
}

function stageLine({ stage, cycle }) {
  if (STAGES_WITHOUT_HEADING.includes(stage)) {
    return null;
  }
  const isPlanningAgain = stage === "plan" && cycle > 1;
  return element("li.stage", null, formatName(stage), isPlanningAgain && `, cycle ${cycle}`);
}

function readyLine({ base, model, sandbox }) {
  const facts = [base, model, `sandbox: ${sandbox}`].filter(Boolean);
  return element("li.quiet", null, facts.join(" · "));
}

function issueLine(issue) {
  const summary = element("summary", null, issue.title);
  return element("li", null, collapsedText(summary, issue.body));
}

function testingLine(progress) {
  if (progress.kind === "fetching_toolchain") {
    return element("li.quiet", null, `Fetching ${progress.package} from conda-forge`);
  }
  if (progress.kind === "setting_up") {
    return element("li.quiet", null, "Setting the project up");
  }
  const { tree, counts, scope, seconds } = progress;
  return element(
    "li",
    null,
    element("b", null, tree),
    `${counts.passed} passed, ${counts.failed} failed `,
    element("span.quiet", null, `${scope}, ${formatDuration(seconds)}`),
  );
}

function replyLine(reply) {
  const text = reply.text.trim();
  return text ? element("li.prose", null, text) : null;
}

function reviewLine(review) {
  const verdict = element("b", null, review.verdict);
  return element("li.prose", null, verdict, review.feedback || review.summary);
}

function toolCallDetails(call) {
  const callArguments = parseArguments(call.arguments);
  const preview = callArguments[0]?.text.slice(0, MAX_PREVIEW_LENGTH);
  const summary = element("summary", null, element("b", null, call.name), preview);
  const lines = callArguments.map(({ name, text }) => `${name}: ${text}`);
  return collapsedText(summary, lines.join("\n"));
}

/** Returns a `{ name, text }` for each argument. A model may write JSON that is not valid. */
function parseArguments(json) {
  try {
    return Object.entries(JSON.parse(json)).map(([name, value]) => ({
      name,
      text: typeof value === "string" ? value : JSON.stringify(value),
    }));
  } catch {
    return [{ name: "arguments", text: json }];
  }
}

function appendToolResult(details, result) {
  if (!details) {
    return;
  }
  details.append(element("pre", null, result.output));
  if (result.is_error) {
    details.classList.add("bad");
  }
}
