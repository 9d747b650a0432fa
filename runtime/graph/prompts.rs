//! The prompts in `prompts/`, and filling in their `{{names}}`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Plan;
use super::follow_up::Round;
use crate::context::Briefing;
use crate::evidence::Evidence;
use crate::github::Issue;
use crate::text::{self, pattern};

pub const SYSTEM: &str = include_str!("../../prompts/system.md");
pub const PLAN: &str = include_str!("../../prompts/plan.md");
pub const REVIEW: &str = include_str!("../../prompts/review.md");
pub const CUT_OFF: &str = include_str!("../../prompts/cut-off.md");
pub const MALFORMED: &str = include_str!("../../prompts/malformed.md");
pub const LOOP: &str = include_str!("../../prompts/loop.md");
pub const RESUMED: &str = include_str!("../../prompts/resumed.md");

const BODY_BYTES: usize = 40_000;
const COMMENTS_BYTES: usize = 80_000;
const DIFF_BYTES: usize = 120_000;

/// In one pass, so that a value is never searched for names. A value cannot close its own tag.
fn fill(template: &str, values: &[(&str, &str)]) -> String {
    static NAME: LazyLock<Regex> = pattern!(r"\{\{(\w+)\}\}");
    let value = |found: &Captures| {
        let (name, value) = values
            .iter()
            .find(|(name, _)| *name == &found[1])
            .copied()
            .unwrap_or_default();
        if template.contains(&format!("</{name}>")) {
            enclosed(value, name)
        } else {
            value.to_owned()
        }
    };
    NAME.replace_all(template, value).into_owned()
}

fn enclosed(text: &str, tag: &str) -> String {
    // Nor can it pose as a maintainer's comment.
    let text = if tag == "comment" {
        text.replace("<comment ", "<\\comment ")
    } else {
        text.to_owned()
    };
    text.replace(&format!("</{tag}>"), &format!("<\\/{tag}>"))
}

/// Every comment is there. If they are too long together, the longest are cut most.
fn issue(issue: &Issue) -> String {
    let size = |limit: usize| {
        issue
            .comments
            .iter()
            .map(|comment| comment.body.len().min(limit))
            .sum::<usize>()
    };
    let mut limit = BODY_BYTES;
    while size(limit) > COMMENTS_BYTES && limit > 100 {
        limit /= 2;
    }
    let mut parts = vec![enclosed(
        &format!(
            "# {}\n\n{}",
            issue.title,
            text::ends(&issue.body, BODY_BYTES)
        ),
        "comment",
    )];
    for comment in &issue.comments {
        let (role, body) = (
            if comment.maintainer {
                " role=\"maintainer\""
            } else {
                ""
            },
            text::ends(&comment.body, limit),
        );
        parts.push(format!(
            "<comment author={:?}{role}>\n{}\n</comment>",
            comment.author,
            enclosed(&body, "comment")
        ));
    }
    let number = issue
        .number
        .map(|number| format!(" number=\"{number}\""))
        .unwrap_or_default();
    format!(
        "<issue{number}>\n{}\n</issue>",
        enclosed(parts.join("\n\n").trim_end(), "issue")
    )
}

fn evidence(evidence: &Evidence) -> String {
    format!("{}\n{}", evidence.verdict().1, evidence.to_text(true))
        .trim_end()
        .to_owned()
}

pub fn briefing(found: &Briefing, guidance: &[String], subject: &Issue) -> String {
    let values = [
        ("project", &*found.summary),
        ("map", &found.map),
        ("testing", &guidance.join("\n\n")),
        ("issue", &issue(subject)),
    ];
    fill(include_str!("../../prompts/briefing.md"), &values)
}

pub fn skills(offered: &str) -> String {
    fill(
        include_str!("../../prompts/skills.md"),
        &[("skills", offered)],
    ) + "\n"
}

pub fn replan(cycle: u32, cycles: u32, measured: &Evidence, feedback: &str) -> String {
    let (cycle, cycles) = (cycle.to_string(), cycles.to_string());
    let feedback = if feedback.trim().is_empty() {
        "Nothing to add to the evidence."
    } else {
        feedback
    };
    let values = [
        ("cycle", &*cycle),
        ("cycles", &cycles),
        ("evidence", &evidence(measured)),
        ("review", feedback),
    ];
    fill(include_str!("../../prompts/replan.md"), &values)
}

pub fn recalled_plan(plan: &Plan) -> String {
    let steps: String = (1..)
        .zip(&plan.steps)
        .map(|(number, step)| format!("\n{number}. {step}"))
        .collect();
    fill(
        include_str!("../../prompts/recalled-plan.md"),
        &[("plan", &format!("{}\n{steps}", plan.summary))],
    )
}

pub fn step(number: usize, count: usize, step: &str) -> String {
    let last = if number == count {
        concat!(" ", include_str!("../../prompts/last-step.md"))
    } else {
        ""
    };
    let values = [
        ("number", &*number.to_string()),
        ("count", &count.to_string()),
        ("step", step),
        ("last", last),
    ];
    fill(include_str!("../../prompts/step.md"), &values)
}

pub fn review_request(
    subject: &Issue,
    explanation: &str,
    diff: &str,
    measured: &Evidence,
) -> String {
    let values = [
        ("issue", &*issue(subject)),
        ("explanation", explanation),
        ("diff", &text::ends(diff, DIFF_BYTES)),
        ("evidence", &evidence(measured)),
    ];
    fill(include_str!("../../prompts/review-request.md"), &values)
}

pub fn no_call(ending: &str) -> String {
    fill(
        include_str!("../../prompts/no-call.md"),
        &[("ending", ending)],
    )
}

pub fn fresh_start(plan: &str, diff: &str, recent: &str) -> String {
    fill(
        include_str!("../../prompts/fresh-start.md"),
        &[("plan", plan), ("diff", diff), ("recent", recent)],
    )
}

fn feedback(round: &Round) -> String {
    let room = COMMENTS_BYTES / round.feedback.len().max(1);
    let items = (1..).zip(&round.feedback).map(|(id, item)| {
        let text = enclosed(&text::ends(&item.text, room), "item").replace("<item ", "<\\item ");
        format!("<item id=\"{id}\" kind={:?}>\n{text}\n</item>", item.label)
    });
    items.collect::<Vec<_>>().join("\n")
}

pub fn follow_up(round: &Round, diff: &str) -> String {
    let values = [
        ("diff", &*text::ends(diff, DIFF_BYTES / 2)),
        ("feedback", &feedback(round)),
    ];
    fill(include_str!("../../prompts/follow-up.md"), &values)
}

pub fn review_follow_up(round: &Round) -> String {
    let answers: Vec<_> = round
        .answers
        .iter()
        .map(|(id, answer)| format!("{id}: {answer}"))
        .collect();
    let values = [
        ("feedback", &*feedback(round)),
        ("answers", &answers.join("\n")),
    ];
    fill(include_str!("../../prompts/review-follow-up.md"), &values)
}
