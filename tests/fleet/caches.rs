//! Tests of the caches through which runs share a project's context and a plan.

use serde_json::json;

use crate::support::fleet::Daemon;
use crate::support::script::{always_fixes, decline, good_fix, plan};
use crate::support::serve::ServeProcess;
use crate::support::{World, assert_has};

const NO_HITS: [&str; 0] = [];

/// Returns which of `context` and `plan` a run's log says that it took from the cache.
fn cache_hits(log: &str) -> Vec<&'static str> {
    let is_hit = |item: &&str| log.contains(&format!("took the {item} from the cache"));
    ["context", "plan"].into_iter().filter(is_hit).collect()
}

/// Plans issue 42 as `user`, and returns what was taken from the cache.
fn plan_as(world: &World, user: &str) -> Vec<&'static str> {
    let result = world.run_issue(vec![plan(&["Fix it"])], &["--dry-run", "--user", user]);
    result.assert_status("planned", 0);
    cache_hits(&result.stderr)
}

#[test]
fn a_plan_is_reused_for_the_same_user_commit_and_text_until_it_fails() {
    let mut world = World::new();
    let Some(redis) = Daemon::redis(&mut world) else {
        return;
    };

    assert_eq!(plan_as(&world, "one"), NO_HITS);
    assert_eq!(plan_as(&world, "one"), ["context", "plan"]);

    // Another user, another text and another commit are each a miss.
    assert_eq!(plan_as(&world, "other"), NO_HITS);
    world.github.state().issue["body"] = json!("Another text.");
    assert_eq!(plan_as(&world, "one"), NO_HITS);
    world.commit_and_push();
    assert_eq!(plan_as(&world, "one"), NO_HITS);

    // A whole run follows the cached plan, so its script needs none.
    let flags = ["--no-pr", "--user", "one"];
    let script_without_plan = good_fix().split_off(1);
    world
        .run_issue(script_without_plan, &flags)
        .assert_status("verified", 0);
    assert_has(&world.model.prompt(0), "1. Fix it");

    // A run that does not succeed with the plan removes it from the cache.
    world
        .run_issue(vec![decline("No.")], &flags)
        .assert_status("declined", 1);
    assert_eq!(plan_as(&world, "one"), ["context"]);

    // Without Redis a run still works, and warns once.
    drop(redis);
    let result = world.run_issue(good_fix(), &[]);
    result.assert_status("verified", 0);
    let warning = "Going on without a cache: cannot use Redis";
    assert_eq!(result.stderr.matches(warning).count(), 1);
}

#[test]
fn the_context_is_also_kept_in_postgresql_and_survives_a_restart_of_redis() {
    let mut world = World::new();
    let Some(_postgres) = Daemon::postgres(&mut world) else {
        return;
    };
    let Some(mut redis) = Daemon::redis(&mut world) else {
        return;
    };
    world.model.answer_with(always_fixes);
    let server = ServeProcess::start(&world, &["--approval"]);

    // Each run is rejected, so that the same issue can be run again.
    for expected_hits in [vec![], vec!["context"]] {
        let run_id = server.request_run(42).accepted_run_id();
        server.wait_for_state(&run_id, "awaiting_approval");
        server.post_action(&run_id, "reject");
        assert_eq!(cache_hits(&server.get_events(&run_id)), expected_hits);

        let port = redis.port;
        drop(redis);
        redis = Daemon::redis_on(port).unwrap();
    }

    // A run makes four requests, so these are the first prompts of the two runs.
    assert_eq!(world.model.prompt(0), world.model.prompt(4));
}
