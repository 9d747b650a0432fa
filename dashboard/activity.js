// What a run does, line by line as it happens.

import { h } from "./dom.js";
import { duration, words } from "./format.js";

function argumentsOf(call) {
  try {
    return Object.entries(JSON.parse(call.arguments)).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]);
  } catch {
    return [["arguments", call.arguments]];
  }
}

function testing(progress) {
  if (progress.kind === "setting_up") return h("li.quiet", null, "Setting the project up");
  const { tree, counts, scope, seconds } = progress;
  return h("li", null, h("b", null, tree), `${counts.passed} passed, ${counts.failed} failed `, h("span.quiet", null, `${scope}, ${duration(seconds)}`));
}

export function activity() {
  const list = h("ol.activity", { tabindex: 0, "aria-label": "Activity" });
  let open;
  const LINES = {
    stage_started: ({ stage, cycle }) => !["execute_step", "reflect"].includes(stage) && h("li.stage", null, words(stage), stage === "plan" && cycle > 1 && `, cycle ${cycle}`),
    step_started: ({ number, count }) => h("li.stage", null, `Step ${number} of ${count}`),
    resumed: () => h("li.stage", null, "Resumed"),
    ready: ({ base, model, sandbox }) => h("li.quiet", null, [base, model, `sandbox: ${sandbox}`].filter(Boolean).join(" · ")),
    issue_read: ({ issue }) => h("li", null, h("details", null, h("summary", null, issue.title), h("pre", null, issue.body))),
    runner_chosen: ({ runner, reason }) => h("li.quiet", null, `Testing with ${runner}: ${reason}`),
    note: ({ text }) => h("li.quiet", null, text),
    warning: ({ text }) => h("li.notice", null, text),
    testing: ({ progress }) => testing(progress),
    replied: ({ reply }) => reply.text.trim() && h("li.prose", null, reply.text.trim()),
    reviewed: ({ review }) => h("li.prose", null, h("b", null, review.verdict), review.feedback || review.summary),
    tool_called({ call }) {
      const given = argumentsOf(call);
      const whole = h("pre", null, given.map((pair) => pair.join(": ")).join("\n"));
      open = h("details", null, h("summary", null, h("b", null, call.name), given[0]?.[1].slice(0, 200)), whole);
      return call.name !== "submit_review" && h("li", null, open);
    },
    tool_answered({ result }) {
      open?.append(h("pre", null, result.output));
      if (result.is_error) open?.classList.add("bad");
    },
  };
  list.add = (event) => {
    const line = Object.hasOwn(LINES, event.event) && LINES[event.event](event);
    const isAtEnd = list.scrollTop + list.clientHeight >= list.scrollHeight - 40;
    if (line) list.append(line);
    if (isAtEnd) list.scrollTop = list.scrollHeight;
  };
  return list;
}
