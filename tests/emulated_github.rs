//! Takes one whole run through a third party's GitHub emulator, which cannot share a
//! misunderstanding of the API with our own fake.

use serde_json::{Value, json};

use crate::support::emulator::Emulator;
use crate::support::script::*;
use crate::support::{World, assert_has};

const BRANCH: &str = "patchproof/fix-1-add-subtracts";

#[test]
fn an_issue_becomes_one_pull_request() {
    let mut world = World::new();
    let Some(emulator) = Emulator::github(&mut world) else {
        return;
    };
    emulator.call_api("issues", &json!({"title": "add() subtracts"}));
    emulator.call_api(
        "issues/1/comments",
        &json!({"body": "add(2, 3) is -1 here too."}),
    );
    world.model.set_script(good_fix());

    let ran = world.run(&["run", "https://github.com/octo/calc/issues/1"]);

    ran.assert_status("verified", 0);
    assert_has(&world.model.prompt(0), "add(2, 3) is -1 here too.");
    let pull = &emulator.call_api("pulls", &Value::Null)[0];
    assert_eq!(pull["html_url"], ran.json["pr_url"]);
    assert_eq!(pull["head"]["ref"], BRANCH);
    assert_has(pull["body"].as_str().unwrap(), "Closes #1");
    assert!(world.github.branches().contains(&BRANCH.to_owned()));

    let second = world.run(&["run", "octo/calc#1"]);

    second.assert_status("declined", 1);
    assert_has(&second.reason_and_hint(), "already has a pull request");
}
