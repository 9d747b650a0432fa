//! Tests which of the changes in the private copy become part of the patch.

use serde_json::json;

use crate::support::github::TOKEN;
use crate::support::script::*;
use crate::support::{World, assert_has, on_backends};

on_backends! {
    [namespaces, landlock]

    fn only_the_fix_its_tests_and_the_files_that_the_model_keeps_are_committed(backend) {
        let world = World::with_files(&[("log.txt", "tracked")]).with_sandbox(backend);
        let test_that_writes_files = (
            "test_add",
            "open('log.txt', 'w').write('run'); open('cache.tmp', 'w').close(); \
             self.assertEqual(calc.add(2, 3), 5)",
        );
        let leave_files_behind = shell(
            "python -m compileall -q .; echo a > stray.txt; echo b > made.txt; \
             mkdir -p locked/in; chmod 0 locked",
        );
        let calls = vec![
            write_tests(&[TEST_DOUBLE, test_that_writes_files]),
            fix(),
            ("run_tests", json!({})),
            leave_files_behind,
            ("finish_step", json!({"summary": "s", "keep": ["made.txt"]})),
        ];

        let ran = world.run_local(vec![plan(&["a"]), Answer::Calls(calls), approve()]);

        ran.assert_status("verified", 0);
        assert_eq!(ran.json["files"], json!(["calc.py", "made.txt", TEST_FILE]));
    }

    fn changes_to_workflows_and_patchproofs_settings_need_the_users_permission(backend) {
        let mut world =
            World::with_files(&[(".github/workflows/ci.yml", "on: push\n")]).with_sandbox(backend);
        let calls = vec![
            shell("ln -s .github/workflows alias; echo 'on: fork' > .github/workflows/ci.yml"),
            write("alias/new.yml", "on: fork\n"),
            write("patchproof.toml", "test_paths = ['**']\n"),
        ];

        let (results, ran) = world.run_tool_calls(calls.clone());

        assert_eq!(results.len(), calls.len());
        for result in &results {
            assert_has(result, "--allow-protected-paths");
        }
        assert_eq!(ran.json["files"], json!([]));

        world.flags.push("--allow-protected-paths".into());

        let (_, ran) = world.run_tool_calls(calls);

        let expected_files = [
            ".github/workflows/ci.yml",
            ".github/workflows/new.yml",
            "patchproof.toml",
        ];
        assert_eq!(ran.json["files"], json!(expected_files));
    }
}

#[test]
fn the_copy_has_the_line_ends_that_git_checks_out_and_the_patch_those_that_it_stores() {
    let world = World::with_files(&[
        (".gitattributes", "*.csv eol=crlf\n"),
        ("rows.csv", "a\nb\n"),
    ]);

    let (results, ran) = world.run_tool_calls(vec![
        shell("wc -c < rows.csv; touch rows.csv"),
        replace("rows.csv", "b", "c"),
    ]);

    assert_eq!(results[0], "exit status 0\n6");
    assert!(ran.read_output_file("patch").ends_with("@@\n a\n-b\n+c\n"));
}

#[test]
fn a_patch_that_holds_a_credential_is_not_published() {
    let world = World::new();
    let leak = write("notes.txt", TOKEN);

    let ran = world.run_issue(cycle(vec![add_test(), fix(), leak], approve()), &[]);

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "holds one of your credentials");
    assert_eq!(world.github.branches(), ["trunk"]);
}
