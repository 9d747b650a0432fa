//! Tests runs that have failed, reached a limit, or been resumed in a terminal.

use super::{run_scenario, wait_for_browser};
use crate::support::World;
use crate::support::script::*;
use crate::support::serve::ServeProcess;

#[test]
fn a_failed_run_shows_its_stage_its_cause_and_the_next_step() {
    let world = World::with_files(&[("patchproof.toml", "max_retries = 1")]);
    let regression = replace("calc.py", "a * 2", "a * 3");
    world.model.set_script(cycle(vec![regression], approve()));
    let server = ServeProcess::start(&world, &[]);

    if run_scenario(&world, &server, "failed").is_some() {
        assert_eq!(server.list_runs("verdict=failed").len(), 1);
    }
}

#[test]
fn a_run_goes_on_with_a_new_budget_and_repeats_no_call() {
    let world = World::new().with_provider("ANTHROPIC");
    world.model.set_script(good_fix());
    let server = ServeProcess::start(&world, &["--max-cost=0.0001", "--max-turns=2"]);

    if run_scenario(&world, &server, "budget").is_some() {
        assert_eq!(world.model.requests().len(), good_fix().len());
    }
}

#[test]
fn the_page_and_the_list_follow_a_run_that_the_command_line_resumes_and_publishes() {
    let world = World::new();
    let mut script = good_fix();
    script.insert(
        2,
        Answer::Meanwhile(Box::new(wait_for_browser(&world, "seen-live"))),
    );
    world.model.set_script(script);
    let server = ServeProcess::start(&world, &["--max-turns=2"]);

    if run_scenario(&world, &server, "commandLine").is_some() {
        let run = &server.list_runs("")[0];
        assert_eq!(run["pr_url"], world.github.only_pull()["html_url"]);
    }
}
