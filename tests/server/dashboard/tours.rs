//! Follows a run through the dashboard, from its start to its approval or rejection.

use serde_json::{Value, json};

use super::{run_scenario, wait_for_browser};
use crate::support::World;
use crate::support::model::turn_number;
use crate::support::script::*;
use crate::support::serve::ServeProcess;

/// The dashboard must show this as text. `page.mjs` has the same string.
const MARKUP: &str = "<img src=x onerror=alert(1)>";

#[test]
fn a_user_can_paste_an_issue_watch_its_run_and_approve_it() {
    let world = World::new().with_provider("ANTHROPIC");
    // The scenario also looks for this run from the command line in the list.
    world.run_local(vec![decline("The function is meant to round.")]);
    let server = ServeProcess::start(&world, &[]);
    // The run waits in its second step until the scenario has checked the live view.
    world.model.set_script([
        Answer::Calls(vec![
            read("calc.py"),
            shell("python -c 'import calc; print(calc.add(2, 3))'"),
        ]),
        plan(&["Add a test that shows the wrong sum", "Use + in add()"]),
        Answer::Calls(vec![add_test(), ("run_tests", json!({}))]),
        finish_step(),
        Answer::Meanwhile(Box::new(wait_for_browser(&world, "seen-live"))),
        Answer::Calls(vec![fix()]),
        finish_step(),
        approve(),
    ]);

    if run_scenario(&world, &server, "approve").is_none() {
        return;
    }

    let run = &server.list_runs("verdict=verified")[0];
    assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
}

/// Fixes the issue, and puts markup in the plan, a test's message, a file's name and a command. The
/// file holds a character that reverses the direction of text.
fn fix_with_markup_everywhere(request: &Value) -> Answer {
    match turn_number(request) {
        Some(0) => plan(&[MARKUP]),
        Some(1) => {
            let test_body = format!("self.assertTrue(calc.add(2, 3) == 5, '{MARKUP}')");
            Answer::Calls(vec![
                write_tests(&[TEST_DOUBLE, ("test_add", &test_body)]),
                fix(),
                write(MARKUP, "a\u{202e}b\u{3164}"),
                shell(&format!("echo '{MARKUP}'")),
            ])
        }
        _ => always_fixes(request),
    }
}

#[test]
fn untrusted_text_stays_text_and_a_run_can_be_rejected() {
    let world = World::new();
    world.github.state().issue["title"] = json!(MARKUP);
    world.model.answer_with(fix_with_markup_everywhere);
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "reject").is_none() {
        return;
    }

    assert_eq!(server.list_runs("verdict=rejected").len(), 1);
    assert_eq!(world.github.branches(), ["trunk"]);
}
