//! Tests the reports for other CI services, and the example for GitLab.

use std::fs;
use std::process::Command;

use yaml_rust2::YamlLoader;

use crate::support::machine::{PROJECT_ROOT, fetched_tool, stdout_of};
use crate::support::script::*;
use crate::support::{World, assert_has};
use crate::verify::{verify, write_refactoring, write_regression};

const PRINT_CASES: &str = "
import sys, junitparser
for suite in junitparser.JUnitXml.fromfile(sys.argv[1]):
    for case in suite:
        print(case.classname, case.name, [(type(it).__name__, it.message) for it in case.result])
";

#[test]
fn another_program_reads_the_junit_report_whatever_a_test_says() {
    let Some(python) = fetched_tool("judges/bin/python") else {
        return;
    };
    let body = r#"self.assertTrue(calc.double(4) == 8, ']]></failure> & "\x01\uffff')"#;
    let world = World::with_files(&[(TEST_FILE, &test_module(&[("test_double", body)]))]);
    write_regression(&world);

    verify(&world, &["--junit", "out/report.xml"]).assert_status("failed", 1);

    let report = world.root.join("out/report.xml");
    let cases = stdout_of(Command::new(python).args(["-c", PRINT_CASES]).arg(report));
    assert_has(
        &cases,
        "patchproof verdict [('Failure', 'The patch leaves 1 test broken.')]",
    );
    assert_has(
        &cases,
        &format!("broken {TEST_FILE}::CalcTest::test_double [('Failure'"),
    );
    assert_has(&cases, "]]></failure> & \"");
}

#[test]
fn a_report_is_no_part_of_the_next_change_and_an_error_is_reported_too() {
    let world = World::new();
    write_refactoring(&world);
    let flags = [
        "--require=no-worse",
        "--markdown=clone/report.md",
        "--junit=clone/report.xml",
    ];
    let read = |name: &str| fs::read_to_string(world.clone.join(name)).unwrap();

    verify(&world, &flags);
    let ran = verify(&world, &flags);

    assert_eq!(ran.json["files"], serde_json::json!(["calc.py"]));
    assert_has(
        &read("report.md"),
        "The change meets the requirement no-worse.",
    );
    assert_has(&read("report.xml"), r#"failures="0" errors="0""#);

    verify(&world, &[&flags[..], &["--base=absent"]].concat()).assert_status("error", 2);
    assert_has(&read("report.md"), "no commit named absent");
    assert_has(&read("report.xml"), r#"errors="1""#);

    let ran = verify(&world, &["--junit=clone"]);
    ran.assert_status("error", 2);
    assert_has(&ran.reason_and_hint(), "cannot write clone");
}

#[test]
fn the_gitlab_example_fits_the_schema_and_judges_a_merge_request() {
    let Some(validator) = fetched_tool("judges/bin/check-jsonschema") else {
        return;
    };
    let example = format!("{PROJECT_ROOT}/examples/gitlab-ci.yml");
    stdout_of(Command::new(validator).args(["--builtin-schema", "vendor.gitlab-ci", &example]));

    let documents = YamlLoader::load_from_str(&fs::read_to_string(example).unwrap()).unwrap();
    let lines = documents[0]["patchproof"]["script"].as_vec().unwrap();
    let script = Vec::from_iter(lines.iter().map(|line| line.as_str().unwrap())).join(" && ");
    let world = World::with_files(&[("patchproof.toml", "require_fixed.labels = ['bug']")]);
    world.git(&[
        "remote",
        "set-url",
        "origin",
        world.github.remote.to_str().unwrap(),
    ]);
    write_refactoring(&world);
    world.commit();

    for (labels, exit_code) in [("", 0), ("ready,bug", 3)] {
        let mut job = world.program("sh");
        job.args(["-c", &script])
            .env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "trunk")
            .env("CI_MERGE_REQUEST_TITLE", "--tidy $(up)")
            .env("CI_MERGE_REQUEST_LABELS", labels);

        let ran = world.check_output(job.output().unwrap());

        assert_eq!(ran.exit_code, exit_code, "{}", ran.stderr);
        assert!(world.clone.join("patchproof.xml").exists());
    }
}
