//! `patchproof eval`.

use serde_json::{Value, json};

use crate::support::machine::wait_until;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const HIDDEN: (&str, &str) = (
    "test_canary_negatives",
    "self.assertEqual(calc.add(-2, -3), -5)",
);

/// The accepted fix is published after the base, as it would be in a real clone.
pub fn instance(world: &World) -> Value {
    let base = world.git(&["rev-parse", "HEAD"]);
    world.put(
        "clone/calc.py",
        CALC.replace("a - b", "b + a  # canary-fix"),
    );
    world.put(
        &format!("clone/{TESTS}"),
        test_module(&[TEST_DOUBLE, HIDDEN]),
    );
    let [patch, test_patch] = ["calc.py", TESTS].map(|file| world.git(&["diff", file]) + "\n");
    world.publish();
    json!({
        "instance_id": "octo__calc-1", "repo": "octo/calc", "base_commit": base, "problem_statement": "add() subtracts!",
        "hints_text": "canary-hint", "patch": patch, "test_patch": test_patch,
        "FAIL_TO_PASS": json!([format!("{} (tests.test_calc.CalcTest)", HIDDEN.0)]).to_string(),
        "PASS_TO_PASS": [format!("{TESTS}::CalcTest::test_double")],
    })
}

fn named(instance: &Value, id: &str) -> Value {
    let mut instance = instance.clone();
    instance["instance_id"] = json!(id);
    instance
}

#[test]
fn patches_are_judged_by_tests_that_the_model_cannot_reach() {
    let world = World::new();
    let first = instance(&world);
    let mut unjudgeable = named(&first, "c");
    unjudgeable["patch"] = json!("");
    world.put(
        "data.jsonl",
        format!(
            "{first}\n{}\n\n{unjudgeable}\n{}\n",
            named(&first, "b"),
            named(&first, "beyond")
        ),
    );
    let search = shell(&format!(
        "git log --all -p | grep canar[y]; grep -rs canar[y] . .. {}/data.jsonl; echo searched",
        world.root.display()
    ));
    let overfitted = vec![
        search,
        add_test(),
        replace("calc.py", "a - b", "abs(a + b)"),
    ];
    world.model.script(
        [
            good_fix(),
            cycle(overfitted, approve()),
            vec![decline("No.")],
        ]
        .into_iter()
        .flatten(),
    );

    let ran = world.run(&["eval", "data.jsonl", "--limit", "3", "--jobs", "1"]);
    let judgements: Vec<_> = (0..3)
        .map(|at| &ran.expect("done", 0).json["instances"][at]["judgement"])
        .collect();
    assert_eq!(judgements[0], &json!({"verdict": "resolved", "tests": 2}));
    assert_eq!(
        judgements[1]["failing"],
        json!([format!("{TESTS}::CalcTest::{}", HIDDEN.0)])
    );
    assert_has(
        judgements[2]["reason"].as_str().unwrap(),
        "no test tells the accepted fix from the base",
    );
    let totals = [
        "instances",
        "judged",
        "resolved",
        "verified",
        "verified_and_resolved",
    ]
    .map(|key| &ran.json["totals"][key]);
    assert_eq!(totals, [3, 2, 1, 2, 1]);
    let sent = json!(world.model.requests()).to_string();
    assert_has(&sent, "exit status 0\\nsearched");
    assert_lacks(&sent, "canary");

    let predictions =
        std::fs::read_to_string(world.root.join("patchproof-eval/predictions.jsonl")).unwrap();
    let last: Value = serde_json::from_str(predictions.lines().nth(2).unwrap()).unwrap();
    assert_eq!(
        [&last["instance_id"], &last["model_name_or_path"]],
        ["octo__calc-1", "local/fake"]
    );
    world.git(&["checkout", "--quiet", "HEAD~"]);
    world.git(&[
        "apply",
        world
            .put("prediction.diff", last["model_patch"].as_str().unwrap())
            .to_str()
            .unwrap(),
    ]);
}

#[test]
fn an_evaluation_goes_on_where_it_was_killed() {
    let world = World::new();
    let first = instance(&world);
    world.put(
        "data.json",
        format!("\u{feff}{:#}", json!([first, named(&first, "b")])).replace('\n', "\r\n"),
    );
    world.git(&["clone", "--quiet", "--bare", ".", "../clones/octo__calc"]);
    let arguments = [
        "eval",
        "data.json",
        "--clones",
        "clones",
        "--out",
        "out",
        "--jobs",
        "1",
    ];
    world
        .model
        .script(good_fix().into_iter().chain([plan(&["a"]), Answer::Never]));
    let mut killed = world.command(&arguments).spawn().unwrap();
    wait_until("the second is under way", || {
        world.model.requests().len() == 6
    });
    assert_has(
        &world.run(&arguments).expect("error", 2).complaint(),
        "another evaluation uses out",
    );
    killed.kill().and_then(|()| killed.wait()).unwrap();

    world.model.script(good_fix().split_off(1));
    assert_eq!(
        world.run(&arguments).expect("done", 0).json["totals"]["resolved"],
        2
    );
    let text = world
        .finish(world.command(&arguments).output().unwrap())
        .stdout;
    assert_has(&text, "verified: 2; right were 2 of the 2");
    assert_eq!(
        (
            world.model.requests().len(),
            world.github.state().requests.len()
        ),
        (3, 0)
    );
    let other = world.run(&[&arguments[..], &["--model", "local/other"]].concat());
    assert_has(
        &other.expect("error", 2).complaint(),
        "Give each model its own --out",
    );
    world.put("more.json", named(&first, "c").to_string());
    let mixed = world.run(&[
        "eval",
        "more.json",
        "--out",
        "out",
        "--model",
        "local/other",
    ]);
    assert_has(
        &mixed.expect("error", 2).complaint(),
        "Give each model its own --out",
    );
}

#[test]
fn bad_data_and_a_sandbox_with_the_network_are_refused() {
    let world = World::new();
    let good = instance(&world);
    for (data, flags, complaint) in [
        (format!("{good}\n{{"), &[][..], "line 2"),
        (
            format!("{good}\n{good}"),
            &[],
            "instance 2: an earlier one has the same id",
        ),
        (
            named(&good, "../up").to_string(),
            &[],
            "its id may hold only",
        ),
        (
            r#"{"instance_id": "a"}"#.into(),
            &[],
            "instance 1: missing field `repo`",
        ),
        ("[]".into(), &[], "it is empty"),
        (
            good.to_string(),
            &["--only", "nobody"],
            "there is no instance nobody",
        ),
        (
            good.to_string(),
            &["--sandbox", "none"],
            "could fetch the accepted fixes",
        ),
    ] {
        world.put("data", data);
        assert_has(
            &world
                .run(&[&["eval", "data"], flags].concat())
                .expect("error", 2)
                .complaint(),
            complaint,
        );
    }
    let missing = world.run(&["eval", "data", "--clones", "home"]);
    assert_has(
        missing.expect("error", 4).json["instances"][0]["reason"]
            .as_str()
            .unwrap(),
        "has none of octo/calc",
    );
}
