//! Checks that work in the private copy reaches neither the user's files nor another run.

use serde_json::json;

use crate::support::machine::{files_under, wait_until};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks, on_backends};

on_backends! {
    [namespaces, landlock]

    fn the_users_clone_is_never_changed(backend) {
        let world = World::new().with_sandbox(backend);
        world.write_file("clone/staged.txt", "uncommitted");
        world.git(&["add", "staged.txt"]);
        let original_files = files_under(&world.clone);
        let list_and_commit = shell(
            "ls; git branch planted; \
             git -c user.name=a -c user.email=a@b commit -qam x --allow-empty",
        );
        let script = cycle(vec![list_and_commit, add_test(), fix()], approve());

        let ran = world.run_issue(script, &[]);

        ran.assert_status("verified", 0);
        assert_eq!(world.model.tool_results()[1], "exit status 0\ncalc.py\ntests");
        let is_unchanged = files_under(&world.clone) == original_files;
        assert!(is_unchanged);
    }

    fn commands_get_a_git_with_the_base_and_its_tag_and_nothing_newer(backend) {
        // The history is a tagged commit, then the base, then another tagged commit.
        let mut world = World::new().with_sandbox(backend);
        world.commit();
        world.git(&["tag", "--annotate", "--message=Release", "v1.0"]);
        world.write_file("clone/later.txt", "since the tag");
        world.commit();
        let base_description = world.git(&["describe"]);
        world.write_file("clone/future.txt", "canary-future");
        world.commit();
        world.git(&["tag", "v2.0"]);
        world.flags.extend(["--base".into(), "HEAD~1".into()]);

        let show_history = shell(
            "git describe && git tag && git rev-list --all --count \
             && git status --short && git fsck",
        );
        let dump_objects =
            shell("git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'");
        let damage_git =
            shell("echo '[core] hooksPath = planted' >> .git/config; rm -r .git/objects");
        let (results, _) = world.run_tool_calls(vec![show_history, dump_objects, damage_git]);

        assert_eq!(
            results[0],
            format!("exit status 0\n{base_description}\nv1.0\n2")
        );
        assert_has(&results[1], "since the tag");
        assert_lacks(&results[1], "canary-future");

        // The next run finds none of the damage.
        let output = world.run_in_sandbox("git describe; grep planted .git/config");
        assert_eq!(output, format!("exit status 1\n{base_description}"));
    }

    fn file_tools_cannot_leave_the_copy_or_enter_git(backend) {
        let world = World::new().with_sandbox(backend);
        let canary = world.write_file("outside/canary", "canary-file");
        let absolute_path = canary.to_str().unwrap();
        let relative_path = "../../../../../../outside/canary";
        let outside = canary.parent().unwrap().display();
        let make_links = shell(&format!(
            "ln -s {absolute_path} link; ln -s {outside} up; ln -s {outside}/new dangling; \
             ln -s .git alias; mkfifo pipe"
        ));

        // Every call after `make_links` must be refused.
        let mut calls = vec![make_links];
        calls.push(("finish_step", json!({"summary": "s", "keep": ["link"]})));
        for path in [
            absolute_path,
            relative_path,
            "new/../../x",
            "link",
            "up/canary",
            "up/new",
            "dangling",
            "pipe",
            ".git/config",
            "alias/config",
            "a/.GIT/x",
        ] {
            calls.push(read(path));
            calls.push(write(path, "planted"));
            calls.push(replace(path, "canary", "planted"));
        }
        for path in ["..", "up", ".git"] {
            calls.push(("list_directory", json!({"path": path})));
        }
        for path in [relative_path, "up/canary", ".git/HEAD"] {
            calls.push(("delete_file", json!({"path": path})));
        }
        let call_count = calls.len();

        let (results, ran) = world.run_tool_calls(calls);

        assert_eq!(results.len(), call_count);
        let refusals = [
            "outside the repository",
            "inside .git",
            "not a regular file",
        ];
        for result in &results[1..] {
            let is_refused = refusals.iter().any(|refusal| result.contains(refusal));
            assert!(is_refused, "{result}");
        }
        assert_eq!(ran.json["patch"], json!(null));
        let outside_files = files_under(canary.parent().unwrap());
        assert_eq!(outside_files, [(canary, b"canary-file".into())].into());
    }

    fn the_host_does_not_follow_a_tracked_path_that_became_a_link(backend) {
        let world =
            World::with_files(&[("data/canary", "tracked"), ("plain", "tracked")]).with_sandbox(backend);
        let canary = world.write_file("outside/canary", "canary-file");
        let outside = canary.parent().unwrap().display();
        let swap = shell(&format!(
            "rm -r data plain; ln -s {outside} data; mkfifo plain"
        ));
        let search = ("search_code", json!({"pattern": "canary-"}));

        // The model swaps the paths while it plans, which the host undoes, and again in its step.
        let mut script = vec![Answer::Calls(vec![swap.clone()])];
        script.extend(cycle(vec![swap, search, add_test(), fix()], approve()));
        let ran = world.run_local(script);

        ran.assert_status("verified", 0);
        assert_lacks(&ran.read_output_file("patch"), "canary-file");
        assert_lacks(&world.model.tool_results().concat(), "canary-file");
        assert_eq!(std::fs::read(canary).unwrap(), b"canary-file");
    }

    fn nothing_the_model_leaves_reaches_the_evidence_or_a_later_run(backend) {
        let world = World::new().with_sandbox(backend);
        let paths = "planted .git/planted tests/planted $HOME/planted $TMPDIR/planted \
                     $VIRTUAL_ENV/planted";
        let assert_none_exists = format!(
            "self.assertEqual([p for p in os.path.expandvars('{paths}').split() \
             if os.path.exists(p)], [])"
        );
        let calls = vec![
            shell(&format!("touch {paths}")),
            fix(),
            write_tests(&[TEST_DOUBLE, TEST_ADD, ("test_clean", &assert_none_exists)]),
            ("run_tests", json!({})),
        ];

        let ran = world.run_local(cycle(calls, approve()));

        // The test sees the files when the model runs it, but not when the evidence is taken.
        ran.assert_status("verified", 0);
        assert_has(
            &world.model.tool_results()[4],
            "FAILED tests/test_calc.py::CalcTest::test_clean",
        );

        // A later run sees neither the files, nor an edit that kept the file's size and time.
        world.run_in_sandbox(&format!(
            "touch {paths}; cp -p calc.py times; sed s/-/+/ times > calc.py; touch -r times calc.py"
        ));
        let output = world.run_in_sandbox(&format!("ls {paths} 2>/dev/null; grep -c 'a - b' calc.py"));
        assert_eq!(output, "exit status 0\n1");
        let temporary_files = std::fs::read_dir(world.root.join("tmp")).unwrap();
        assert_eq!(temporary_files.count(), 0);
    }
}

#[test]
fn two_runs_on_one_repository_get_a_copy_each() {
    let world = World::new();
    let script = vec![plan(&["a"]), Answer::Calls(vec![fix()]), Answer::Never];
    let mut first_run = world.local_command(script).spawn().unwrap();
    wait_until("the first run has edited", || {
        world.model.requests().len() == 3
    });
    let count_unfixed_lines = "grep -c 'a - b' calc.py";

    assert_eq!(
        world.run_in_sandbox(count_unfixed_lines),
        "exit status 0\n1"
    );

    // The edit does not show either once the first run's copy is free to be used again.
    first_run.kill().unwrap();
    first_run.wait().unwrap();
    assert_eq!(
        world.run_in_sandbox(count_unfixed_lines),
        "exit status 0\n1"
    );
}
