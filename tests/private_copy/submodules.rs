//! Tests repositories that keep some of their content elsewhere, in submodules or in Git LFS.

use std::fs;
use std::net::TcpListener;

use crate::support::machine::git;
use crate::support::script::*;
use crate::support::{World, assert_has, on_backends};
use crate::verify::{verify, write_fix_and_test};

/// Adds the submodule `vendor`, which holds `lib.py`, and hosts it on the fake GitHub.
fn add_submodule(world: &World) {
    let library_file = world.write_file("github/octo/lib.git/lib.py", "ANSWER = 42\n");
    let library = library_file.parent().unwrap();
    git(library, &["init", "--quiet"]);
    git(library, &["add", "."]);
    git(library, &["commit", "--quiet", "--message=Add"]);

    world.git(&[
        "submodule",
        "--quiet",
        "add",
        library.to_str().unwrap(),
        "vendor",
    ]);
    set_in_gitmodules(world, "submodule.vendor.url", "../lib.git");
    world.commit_and_push();
}

fn set_in_gitmodules(world: &World, key: &str, value: &str) {
    world.git(&["config", "--file=.gitmodules", key, value]);
}

on_backends! {
    [namespaces, landlock]

    fn submodules_are_checked_out_and_a_fix_in_one_is_never_a_success(backend) {
        let world = World::new().with_sandbox(backend);
        add_submodule(&world);
        let calls = vec![
            replace("vendor/lib.py", "42", "43"),
            shell("sed -i s/42/43/ vendor/lib.py"),
            shell("cat vendor/lib.py"),
        ];

        let from_the_clone = vec!["--issue-file", "issue.md", "--path", "clone"];
        let from_github = vec!["octo/calc#42"];
        for source in [from_the_clone, from_github] {
            let script = [plan(&["a"]), Answer::Calls(calls.clone()), finish_step()];
            world.model.set_script(script);

            let ran = world.run(&[vec!["run", "--max-retries", "1"], source].concat());

            ran.assert_status("failed", 1);
            assert_has(
                ran.json["reason"].as_str().unwrap(),
                "in the submodule vendor",
            );
            let results = world.model.tool_results();
            assert_has(&results[1], "lies in the submodule vendor");
            assert_has(&results[2], "lies in the submodule vendor");
            assert_eq!(results[3], "exit status 0\nANSWER = 42");
        }

        // A fix outside the submodule leaves the submodule out of the commit.
        let ran = world.run_issue(good_fix(), &[]);
        ran.assert_status("verified", 0);
        let branch = ran.json["branch"].as_str().unwrap();
        let changed_files = git(
            &world.github.remote,
            &["diff", "--name-only", "trunk", branch],
        );
        assert_eq!(changed_files, format!("calc.py\n{TEST_FILE}"));
    }

    fn missing_lfs_content_is_reported(backend) {
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
        let world = World::with_files(&[(".gitattributes", "*.bin filter=lfs"), ("big.bin", pointer)])
            .with_sandbox(backend);

        let (_, ran) = world.run_tool_calls(vec![read("calc.py")]);

        assert_has(&ran.stderr, "may fail: big.bin");
    }
}

#[test]
fn local_work_fetches_no_submodule_and_warns_once() {
    // The clone lacks two submodules, whose URLs lead to this listener.
    let world = World::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let missing_commit = "1".repeat(40);
    for name in ["one", "two"] {
        let url = format!("https://{}/{name}.git", listener.local_addr().unwrap());
        set_in_gitmodules(&world, &format!("submodule.{name}.path"), name);
        set_in_gitmodules(&world, &format!("submodule.{name}.url"), &url);
        let index_entry = format!("160000,{missing_commit},{name}");
        world.git(&["update-index", "--add", "--cacheinfo", &index_entry]);
    }
    world.git(&["add", ".gitmodules"]);
    world.git(&["commit", "--quiet", "--message=Add submodules"]);

    let ran = world.run(&["test", "--path", "clone"]);

    ran.assert_status("passed", 0);
    assert_has(
        &ran.stderr,
        "one is empty in this run (your clone lacks its commit), and 1 more.",
    );
    assert!(listener.accept().is_err(), "a submodule was fetched");
}

#[test]
fn the_bases_results_without_a_submodule_are_not_reused_for_a_run_with_it() {
    // This test needs the submodule, and the fix breaks it.
    let test_lib = ("test_lib", "import vendor.lib; assert calc.add(1, 1) == 0");
    let world = World::with_files(&[("tests/test_lib.py", &test_module(&[test_lib]))]);
    add_submodule(&world);
    write_fix_and_test(&world);
    let submodule = world.clone.join("vendor");
    let hiding_place = world.root.join("aside");

    fs::rename(&submodule, &hiding_place).unwrap();
    let ran = verify(&world, &[]);
    assert_eq!(ran.test_names("already_failing"), ["test_lib"]);

    fs::rename(&hiding_place, &submodule).unwrap();
    let ran = verify(&world, &[]);
    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_lib"]);
}
