//! Sharing context and plans.

use super::*;

fn taken(text: &str) -> [bool; 2] {
    ["context", "plan"].map(|what| text.contains(&format!("took the {what} from the cache")))
}

#[test]
fn a_plan_is_reused_for_the_same_user_commit_and_text_until_it_fails() {
    let mut world = World::new();
    let Some(redis) = Daemon::redis(&mut world) else {
        return;
    };
    let planning = |user| {
        taken(
            &world
                .run_issue(vec![plan(&["Fix it"])], &["--dry-run", "--user", user])
                .expect("planned", 0)
                .stderr,
        )
    };
    assert_eq!(
        ["one", "one", "other"].map(planning),
        [[false; 2], [true; 2], [false; 2]]
    );
    world.github.state().issue["body"] = json!("Another text.");
    assert_eq!(planning("one"), [false; 2]);
    world.publish();
    assert_eq!(planning("one"), [false; 2]);

    world
        .run_issue(good_fix().split_off(1), &["--no-pr", "--user", "one"])
        .expect("verified", 0);
    assert_has(&world.model.prompt(0), "1. Fix it");
    world
        .run_issue(vec![decline("No.")], &["--no-pr", "--user", "one"])
        .expect("declined", 1);
    assert_eq!(planning("one"), [true, false]);

    drop(redis);
    let ran = world.run_issue(good_fix(), &[]);
    assert_eq!(
        ran.expect("verified", 0)
            .stderr
            .matches("Going on without a cache: cannot use Redis")
            .count(),
        1
    );
}

#[test]
fn the_context_outlasts_redis_in_postgresql() {
    let mut world = World::new();
    let Some((_postgres, mut redis)) = Daemon::postgres(&mut world).zip(Daemon::redis(&mut world))
    else {
        return;
    };
    world.model.think(always_fixes);
    let server = Served::start(&world, &["--approval"]);
    for expected in [[false, false], [true, false]] {
        let run_id = ask(&server, 42).run_id();
        server.once(&run_id, "awaiting_approval");
        server.post(&format!("/run/{run_id}/reject"), json!({}));
        assert_eq!(
            taken(&server.get(&format!("/run/{run_id}/events")).text),
            expected
        );
        let port = redis.port;
        drop(redis);
        redis = Daemon::redis_on(port).unwrap();
    }
    assert_eq!(world.model.prompt(0), world.model.prompt(4));
}
