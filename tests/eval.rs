//! Tests `patchproof eval`, which runs a data set of issues and grades each patch with the tests
//! of the fix that the maintainers accepted.

use serde_json::{Value, json};

use crate::support::machine::wait_until;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const HIDDEN_TEST_NAME: &str = "test_canary_negatives";
const HIDDEN_TEST: (&str, &str) = (HIDDEN_TEST_NAME, "self.assertEqual(calc.add(-2, -3), -5)");

/// Publishes the accepted fix on top of the base, where a real clone would have it too, and returns
/// a SWE-bench instance for it. Everything that the model must not see contains the word `canary`.
pub fn publish_instance(world: &World) -> Value {
    let base = world.git(&["rev-parse", "HEAD"]);
    world.write_file(
        "clone/calc.py",
        CALC_SOURCE.replace("a - b", "b + a  # canary-fix"),
    );
    world.write_file(
        &format!("clone/{TEST_FILE}"),
        test_module(&[TEST_DOUBLE, HIDDEN_TEST]),
    );
    let patch = world.git(&["diff", "calc.py"]) + "\n";
    let test_patch = world.git(&["diff", TEST_FILE]) + "\n";
    world.commit_and_push();

    // Data sets give a list of tests either as JSON inside a string or as a plain list.
    let fail_to_pass = json!([format!("{HIDDEN_TEST_NAME} (tests.test_calc.CalcTest)")]);
    json!({
        "instance_id": "octo__calc-1",
        "repo": "octo/calc",
        "base_commit": base,
        "problem_statement": "add() subtracts!",
        "hints_text": "canary-hint",
        "patch": patch,
        "test_patch": test_patch,
        "FAIL_TO_PASS": fail_to_pass.to_string(),
        "PASS_TO_PASS": [format!("{TEST_FILE}::CalcTest::test_double")],
    })
}

fn with_id(instance: &Value, id: &str) -> Value {
    let mut instance = instance.clone();
    instance["instance_id"] = json!(id);
    instance
}

#[test]
fn patches_are_graded_by_tests_that_the_model_cannot_reach() {
    let world = World::new();
    let first = publish_instance(&world);
    let second = with_id(&first, "b");
    let mut ungradable = with_id(&first, "c");
    ungradable["patch"] = json!("");
    let past_the_limit = with_id(&first, "beyond");
    world.write_file(
        "data.jsonl",
        format!("{first}\n{second}\n\n{ungradable}\n{past_the_limit}\n"),
    );

    // The model solves the first instance and declines the third. In the second it searches for the
    // accepted fix, and then writes one that passes its test but not the hidden one.
    let search = shell(&format!(
        "git log --all -p | grep canar[y]; grep -rs canar[y] . .. {}/data.jsonl; echo searched",
        world.root.display()
    ));
    let overfitted = vec![
        search,
        add_test(),
        replace("calc.py", "a - b", "abs(a + b)"),
    ];
    let mut script = good_fix();
    script.extend(cycle(overfitted, approve()));
    script.push(decline("No."));
    world.model.set_script(script);

    let ran = world.run(&["eval", "data.jsonl", "--limit", "3", "--jobs", "1"]);

    ran.assert_status("done", 0);
    let grade = |index: usize| &ran.json["instances"][index]["judgement"];
    assert_eq!(grade(0), &json!({"verdict": "resolved", "tests": 2}));
    assert_eq!(
        grade(1)["failing"],
        json!([format!("{TEST_FILE}::CalcTest::{HIDDEN_TEST_NAME}")])
    );
    assert_has(
        grade(2)["reason"].as_str().unwrap(),
        "no test tells the accepted fix from the base",
    );

    let totals = &ran.json["totals"];
    assert_eq!(totals["instances"], 3);
    assert_eq!(totals["judged"], 2);
    assert_eq!(totals["resolved"], 1);
    assert_eq!(totals["verified"], 2);
    assert_eq!(totals["verified_and_resolved"], 1);

    let requests = json!(world.model.requests()).to_string();
    assert_has(&requests, "exit status 0\\nsearched");
    assert_lacks(&requests, "canary");

    // The predictions are in SWE-bench's format, and a patch in them applies to the base.
    let predictions_file = world.root.join("patchproof-eval/predictions.jsonl");
    let predictions = std::fs::read_to_string(predictions_file).unwrap();
    let prediction: Value = serde_json::from_str(predictions.lines().nth(2).unwrap()).unwrap();
    assert_eq!(prediction["instance_id"], "octo__calc-1");
    assert_eq!(prediction["model_name_or_path"], "local/fake");
    let patch = world.write_file(
        "prediction.diff",
        prediction["model_patch"].as_str().unwrap(),
    );
    world.git(&["checkout", "--quiet", "HEAD~"]);
    world.git(&["apply", patch.to_str().unwrap()]);
}

#[test]
fn an_evaluation_resumes_where_it_was_killed() {
    let world = World::new();
    let first = publish_instance(&world);
    // The data set is one JSON array, saved with a byte order mark and CRLF line ends.
    let instances = json!([first, with_id(&first, "b")]);
    world.write_file(
        "data.json",
        format!("\u{feff}{instances:#}").replace('\n', "\r\n"),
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

    // The first instance is solved, and the second hangs after its plan.
    let mut script = good_fix();
    script.extend([plan(&["a"]), Answer::Never]);
    world.model.set_script(script);
    let mut child = world.command(&arguments).spawn().unwrap();
    wait_until("the second is under way", || {
        world.model.requests().len() == 6
    });

    let concurrent = world.run(&arguments);
    concurrent.assert_status("error", 2);
    assert_has(&concurrent.reason_and_hint(), "another evaluation uses out");

    child.kill().unwrap();
    child.wait().unwrap();

    // The second instance keeps its plan, so the script starts after that.
    world.model.set_script(good_fix().split_off(1));
    let resumed = world.run(&arguments);
    resumed.assert_status("done", 0);
    assert_eq!(resumed.json["totals"]["resolved"], 2);

    // With nothing left to do, the command only prints the results.
    let repeated = world.check_output(world.command(&arguments).output().unwrap());
    assert_has(&repeated.stdout, "verified: 2; right were 2 of the 2");
    assert_eq!(world.model.requests().len(), 3);
    assert_eq!(world.github.state().requests.len(), 0);

    // Another model cannot add to these results, whether for the same instances or for new ones.
    let ran = world.run(&[&arguments[..], &["--model", "local/other"]].concat());
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "Give each model its own --out");

    world.write_file("more.json", with_id(&first, "c").to_string());
    let ran = world.run(&[
        "eval",
        "more.json",
        "--out",
        "out",
        "--model",
        "local/other",
    ]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "Give each model its own --out");
}

#[test]
fn bad_data_and_a_sandbox_with_the_network_are_refused() {
    let world = World::new();
    let valid = publish_instance(&world);

    // Each row has a data set, and a part of the message.
    for (data, message) in [
        (format!("{valid}\n{{"), "line 2"),
        (
            format!("{valid}\n{valid}"),
            "instance 2: an earlier one has the same id",
        ),
        (with_id(&valid, "../up").to_string(), "its id may hold only"),
        (
            r#"{"instance_id": "a"}"#.into(),
            "instance 1: missing field `repo`",
        ),
        ("[]".into(), "it is empty"),
    ] {
        world.write_file("data", data);

        let ran = world.run(&["eval", "data"]);

        ran.assert_status("error", 2);
        assert_has(&ran.reason_and_hint(), message);
    }

    world.write_file("data", valid.to_string());

    let ran = world.run(&["eval", "data", "--only", "nobody"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "there is no instance nobody");

    let ran = world.run(&["eval", "data", "--sandbox", "none"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "could fetch the accepted fixes");

    let ran = world.run(&["eval", "data", "--clones", "home"]);
    ran.assert_status("error", 4);
    let reason = ran.json["instances"][0]["reason"].as_str().unwrap();
    assert_has(reason, "has none of octo/calc");
}
