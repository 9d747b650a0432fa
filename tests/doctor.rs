//! `patchproof doctor`.

use crate::support::{World, assert_has};

fn statuses(world: &World, only: &str) -> (i32, String) {
    let ran = world.run(&["doctor", "--only", only]);
    (
        ran.code,
        ran.json["checks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|check| format!("{} {} {}\n", check["name"], check["status"], check["hint"]))
            .collect(),
    )
}

#[test]
fn each_check_passes_or_says_what_to_mend() {
    let mut world = World::new();
    let (code, checks) = statuses(&world, "folders,sandbox,model,github,unittest");
    assert_eq!(
        (code, checks.matches("\"passed\"").count()),
        (0, 5),
        "{checks}"
    );

    world.set("GITHUB_TOKEN", "ghp_not_the_token");
    world.set("LLM_API_KEY", "sk-not-the-key");
    let (code, checks) = statuses(&world, "model,github");
    assert_eq!(code, 1);
    assert_has(&checks, r#""model" "failed" "Check LLM_API_KEY.""#);
    assert_has(&checks, r#""github" "failed" "Set GITHUB_TOKEN"#);
}

#[test]
fn the_checks_can_be_listed_and_an_unknown_one_is_wrong_usage() {
    let world = World::new();
    assert_has(
        &world.run(&["doctor", "--list"]).json["checks"].to_string(),
        r#"{"name":"postgres"},{"name":"redis"},{"name":"cargo-test"}"#,
    );
    assert_has(
        &world
            .run(&["doctor", "--only", "horoscope"])
            .expect("error", 2)
            .complaint(),
        "Choose from: folders",
    );
}
