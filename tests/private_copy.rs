//! The private copy, what joins the patch, and what the model can leave behind.

use serde_json::json;

use crate::support::machine::{files_under, git};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks, on_backends};

/// Adds the submodule `vendor`, which holds `lib.py`, and hosts it on the fake GitHub.
fn add_submodule(world: &World) {
    let library = world.put("github/octo/lib.git/lib.py", "ANSWER = 42\n");
    for command in [
        &["init", "--quiet"][..],
        &["add", "."],
        &["commit", "--quiet", "--message=Add"],
    ] {
        git(library.parent().unwrap(), command);
    }
    world.git(&[
        "submodule",
        "--quiet",
        "add",
        library.parent().unwrap().to_str().unwrap(),
        "vendor",
    ]);
    world.git(&[
        "config",
        "--file=.gitmodules",
        "submodule.vendor.url",
        "../lib.git",
    ]);
    world.publish();
}

on_backends! {
    [namespaces, landlock]

    fn the_users_clone_is_never_changed(backend) {
        let world = World::new().sandboxed(backend);
        world.put("clone/staged.txt", "uncommitted");
        world.git(&["add", "staged.txt"]);
        let earlier = files_under(&world.clone);
        let calls = vec![shell("ls; git branch planted; git -c user.name=a -c user.email=a@b commit -qam x --allow-empty"), add_test(), fix()];
        world.run_issue(cycle(calls, approve()), &[]).expect("verified", 0);
        assert_eq!(world.model.results()[1], "exit status 0\ncalc.py\ntests");
        assert!(files_under(&world.clone) == earlier);
    }

    fn commands_get_a_git_with_the_base_its_tag_and_nothing_newer(backend) {
        let mut world = World::new().sandboxed(backend);
        world.commit();
        world.git(&["tag", "--annotate", "--message=Release", "v1.0"]);
        world.put("clone/later.txt", "since the tag");
        world.commit();
        let described = world.git(&["describe"]);
        world.put("clone/future.txt", "canary-future");
        world.commit();
        world.git(&["tag", "v2.0"]);
        world.flags.extend(["--base".into(), "HEAD~1".into()]);
        let (results, _) = world.try_calls(vec![
            shell("git describe && git tag && git rev-list --all --count && git status --short && git fsck"),
            shell("git cat-file --batch-all-objects --batch | tr -cd '[:print:]\\n'"),
            shell("echo '[core] hooksPath = planted' >> .git/config; rm -r .git/objects"),
        ]);
        assert_eq!(results[0], format!("exit status 0\n{described}\nv1.0\n2"));
        assert_has(&results[1], "since the tag");
        assert_lacks(&results[1], "canary-future");
        assert_eq!(world.try_shell("git describe; grep planted .git/config"), format!("exit status 1\n{described}"));
    }

    fn submodules_are_checked_out_and_a_fix_in_one_is_never_a_success(backend) {
        let world = World::new().sandboxed(backend);
        add_submodule(&world);
        let calls = || vec![replace("vendor/lib.py", "42", "43"), shell("sed -i s/42/43/ vendor/lib.py"), shell("cat vendor/lib.py")];
        for source in [&["--issue-file", "issue.md", "--path", "clone"][..], &["octo/calc#42"]] {
            world.model.script([plan(&["a"]), Answer::Calls(calls()), finish()]);
            let ran = world.run(&[&["run", "--max-retries", "1"], source].concat());
            assert_has(ran.expect("failed", 1).json["reason"].as_str().unwrap(), "in the submodule vendor");
            world.model.results()[1..3].iter().for_each(|result| assert_has(result, "lies in the submodule vendor"));
            assert_eq!(world.model.results()[3], "exit status 0\nANSWER = 42");
        }
        let ran = world.run_issue(good_fix(), &[]);
        let branch = ran.expect("verified", 0).json["branch"].as_str().unwrap();
        assert_eq!(git(&world.github.remote, &["diff", "--name-only", "trunk", branch]), format!("calc.py\n{TESTS}"));
    }

    fn missing_lfs_content_is_reported(backend) {
        let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n";
        let world = World::with(&[(".gitattributes", "*.bin filter=lfs"), ("big.bin", pointer)]).sandboxed(backend);
        assert_has(&world.try_calls(vec![read("calc.py")]).1.stderr, "may fail: big.bin");
    }

    fn file_tools_cannot_leave_the_copy_or_enter_git(backend) {
        let world = World::new().sandboxed(backend);
        let canary = world.put("outside/canary", "canary-file");
        let (file, folder) = (canary.to_str().unwrap(), canary.parent().unwrap().display());
        let links = format!("ln -s {file} link; ln -s {folder} up; ln -s {folder}/new dangling; ln -s .git alias; mkfifo pipe");
        let mut calls = vec![shell(&links)];
        let climb = "../../../../../../outside/canary";
        for path in [file, climb, "new/../../x", "link", "up/canary", "up/new", "dangling", "pipe", ".git/config", "alias/config", "a/.GIT/x"] {
            calls.extend([read(path), write(path, "planted"), replace(path, "canary", "planted")]);
        }
        calls.extend(["..", "up", ".git"].map(|path| ("list_directory", json!({"path": path}))));
        calls.extend([climb, "up/canary", ".git/HEAD"].map(|path| ("delete_file", json!({"path": path}))));
        calls.insert(1, ("finish_step", json!({"summary": "s", "keep": ["link"]})));
        let (results, ran) = world.try_calls(calls);
        for result in &results[1..] {
            let reasons = ["outside the repository", "inside .git", "not a regular file"];
            assert!(reasons.iter().any(|reason| result.contains(reason)), "{result}");
        }
        assert_eq!(ran.json["patch"], json!(null));
        assert_eq!(files_under(canary.parent().unwrap()), [(canary, b"canary-file".into())].into());
    }

    fn a_tracked_path_turned_into_a_link_leads_the_host_nowhere(backend) {
        let world = World::with(&[("data/canary", "tracked"), ("plain", "tracked")]).sandboxed(backend);
        let canary = world.put("outside/canary", "canary-file");
        let swap = format!("rm -r data plain; ln -s {} data; mkfifo plain", canary.parent().unwrap().display());
        let mut script = cycle(vec![shell(&swap), ("search_code", json!({"pattern": "canary-"})), add_test(), fix()], approve());
        script.insert(0, Answer::Calls(vec![shell(&swap)]));
        let ran = world.run_local(script);
        assert_lacks(&(ran.expect("verified", 0).file("patch") + &world.model.results().concat()), "canary-file");
        assert_eq!(std::fs::read(canary).unwrap(), b"canary-file");
    }

    fn only_the_fix_and_its_tests_are_committed(backend) {
        let messy = ("test_add", "open('log.txt', 'w').write('run'); open('cache.tmp', 'w').close(); self.assertEqual(calc.add(2, 3), 5)");
        let world = World::with(&[("log.txt", "tracked")]).sandboxed(backend);
        let calls = vec![
            tests(&[TEST_DOUBLE, messy]),
            fix(),
            ("run_tests", json!({})),
            shell("python -m compileall -q .; echo a > stray.txt; echo b > made.txt; mkdir -p locked/in; chmod 0 locked"),
            ("finish_step", json!({"summary": "s", "keep": ["made.txt"]})),
        ];
        let ran = world.run_local(vec![plan(&["a"]), Answer::Calls(calls), approve()]);
        assert_eq!(ran.expect("verified", 0).json["files"], json!(["calc.py", "made.txt", TESTS]));
    }

    fn nothing_the_model_leaves_reaches_the_evidence_or_a_later_run(backend) {
        let world = World::new().sandboxed(backend);
        let places = "planted .git/planted tests/planted $HOME/planted $TMPDIR/planted $XDG_CACHE_HOME/planted $VIRTUAL_ENV/planted";
        let clean = format!("self.assertEqual([p for p in os.path.expandvars('{places}').split() if os.path.exists(p)], [])");
        let calls = vec![shell(&format!("touch {places}")), fix(), tests(&[TEST_DOUBLE, TEST_ADD, ("test_clean", &clean)]), ("run_tests", json!({}))];
        world.run_local(cycle(calls, approve())).expect("verified", 0);
        assert_has(&world.model.results()[4], "FAILED tests/test_calc.py::CalcTest::test_clean");

        world.try_shell(&format!("touch {places}; cp -p calc.py times; sed s/-/+/ times > calc.py; touch -r times calc.py"));
        assert_eq!(world.try_shell(&format!("ls {places} 2>/dev/null; grep -c 'a - b' calc.py")), "exit status 0\n1");
        assert_eq!(std::fs::read_dir(world.root.join("tmp")).unwrap().count(), 0);
    }

    fn workflows_and_our_settings_need_the_users_permission(backend) {
        let mut world = World::with(&[(".github/workflows/ci.yml", "on: push\n")]).sandboxed(backend);
        let calls = || vec![
            shell("ln -s .github/workflows alias; echo 'on: fork' > .github/workflows/ci.yml"),
            write("alias/new.yml", "on: fork\n"),
            write("patchproof.toml", "test_paths = ['**']\n"),
        ];
        let (results, ran) = world.try_calls(calls());
        results.iter().for_each(|result| assert_has(result, "--allow-protected-paths"));
        assert_eq!(ran.json["files"], json!([]));
        world.flags.push("--allow-protected-paths".into());
        let files = json!([".github/workflows/ci.yml", ".github/workflows/new.yml", "patchproof.toml"]);
        assert_eq!(world.try_calls(calls()).1.json["files"], files);
    }
}

#[test]
fn a_patch_that_holds_a_credential_is_not_published() {
    let world = World::new();
    let leak = write("notes.txt", crate::support::github::TOKEN);
    let ran = world.run_issue(cycle(vec![add_test(), fix(), leak], approve()), &[]);
    assert_has(
        &ran.expect("error", 4).complaint(),
        "holds one of your credentials",
    );
    assert_eq!(world.github.branches(), ["trunk"]);
}

#[test]
fn two_runs_on_one_repository_get_a_copy_each() {
    let world = World::new();
    let mut waiting = world
        .local_command(vec![
            plan(&["a"]),
            Answer::Calls(vec![fix()]),
            Answer::Never,
        ])
        .spawn()
        .unwrap();
    crate::support::machine::wait_until("the first run has edited", || {
        world.model.requests().len() == 3
    });
    assert_eq!(
        world.try_shell("grep -c 'a - b' calc.py"),
        "exit status 0\n1"
    );
    waiting.kill().unwrap();
    waiting.wait().unwrap();
    assert_eq!(
        world.try_shell("grep -c 'a - b' calc.py"),
        "exit status 0\n1"
    );
}

#[test]
fn local_work_fetches_no_submodule_and_warns_once() {
    let world = World::new();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    for name in ["one", "two"] {
        let url = format!("https://{}/{name}.git", listener.local_addr().unwrap());
        world.git(&[
            "config",
            "--file=.gitmodules",
            &format!("submodule.{name}.path"),
            name,
        ]);
        world.git(&[
            "config",
            "--file=.gitmodules",
            &format!("submodule.{name}.url"),
            &url,
        ]);
        world.git(&[
            "update-index",
            "--add",
            "--cacheinfo",
            &format!("160000,{},{name}", "1".repeat(40)),
        ]);
    }
    world.git(&["add", ".gitmodules"]);
    world.git(&["commit", "--quiet", "--message=Add submodules"]);
    let ran = world.run(&["test", "--path", "clone"]);
    assert_has(
        &ran.expect("passed", 0).stderr,
        "one is empty in this run (your clone lacks its commit), and 1 more.",
    );
    assert!(listener.accept().is_err());
}

#[test]
fn the_bases_results_without_a_submodule_are_not_kept_for_runs_with_it() {
    let world = World::with(&[(
        "tests/test_lib.py",
        &test_module(&[("test_lib", "import vendor.lib; assert calc.add(1, 1) == 0")]),
    )]);
    add_submodule(&world);
    crate::verify::make_the_fix(&world);
    std::fs::rename(world.clone.join("vendor"), world.root.join("aside")).unwrap();
    assert_eq!(
        crate::verify::verify(&world, &[]).tests("already_failing"),
        ["test_lib"]
    );
    std::fs::rename(world.root.join("aside"), world.clone.join("vendor")).unwrap();
    assert_eq!(
        crate::verify::verify(&world, &[])
            .expect("failed", 1)
            .tests("broken"),
        ["test_lib"]
    );
}
