//! Tests the commit, the push and the pull request with which a run ends.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::support::github::InjectedResponse;
use crate::support::http_server::Response;
use crate::support::machine::git;
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

const BRANCH: &str = "patchproof/fix-42-add-subtracts";

/// Runs git in the fake GitHub's repository.
fn remote_git(world: &World, arguments: &[&str]) -> String {
    git(&world.github.remote, arguments)
}

#[test]
fn the_pull_request_holds_the_tested_tree_and_its_evidence() {
    let world = World::new();
    world.write_file(
        "home/.gitconfig",
        "[user]\nname = Maintainer\nemail = maintainer@example.org\n",
    );

    let ran = world.run_issue(good_fix(), &[]);

    ran.assert_status("verified", 0);
    let pull = world.github.only_pull();
    assert_eq!(ran.json["pr_url"], pull["html_url"]);
    assert_eq!(ran.json["branch"], BRANCH);
    assert_eq!(pull["title"], "Make add() add");
    assert_eq!(pull["base"], "trunk");
    assert_eq!(pull["draft"], false);

    let body = pull["body"].as_str().unwrap();
    let evidence_row =
        format!("| **fixed** | `{REGRESSION_TEST}` | fails: `AssertionError: -1 != 5` | passes |");
    assert_has(body, "`add` subtracted.");
    assert_has(body, "- `calc.py`\n");
    assert_has(body, &evidence_row);
    assert_has(body, "Cost unknown: 4000 tokens in");
    assert_has(body, "\nCloses #42\n");
    assert_eq!(body, ran.read_output_file("report"));

    // The branch has one commit by the user, whose tree is the base with the patch applied.
    let commits = remote_git(
        &world,
        &["log", "--format=%s, %an", &format!("trunk..{BRANCH}")],
    );
    assert_eq!(commits, "Make add() add, Maintainer");
    world.git(&["apply", "--index", ran.json["patch"].as_str().unwrap()]);
    let pushed_tree = remote_git(&world, &["rev-parse", &format!("{BRANCH}^{{tree}}")]);
    assert_eq!(pushed_tree, world.git(&["write-tree"]));
    assert_eq!(remote_git(&world, &["fsck", "--strict"]), "");
}

#[test]
fn neither_uncommitted_nor_unpushed_work_reaches_the_pull_request() {
    let world = World::new();
    world.write_file("clone/unpushed.txt", "private");
    world.commit();
    world.write_file("clone/calc.py", "uncommitted");

    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);

    let changed_files = remote_git(&world, &["diff", "--name-only", "trunk", BRANCH]);
    assert_eq!(changed_files, format!("calc.py\n{TEST_FILE}"));
}

#[test]
fn the_branch_starts_from_the_remote_when_the_clone_is_behind_and_shallow() {
    // The user's clone has only the second of two commits.
    let world = World::new();
    world.commit_and_push();
    std::fs::remove_dir_all(&world.clone).unwrap();
    let remote_url = format!("file://{}", world.github.remote.display());
    git(
        &world.root,
        &["clone", "--quiet", "--depth=1", &remote_url, "clone"],
    );

    // Someone else pushes a third.
    git(
        &world.root,
        &["clone", "--quiet", "github/octo/calc.git", "other"],
    );
    let other_clone = world.root.join("other");
    git(
        &other_clone,
        &["commit", "--quiet", "--allow-empty", "--message=Newer"],
    );
    git(&other_clone, &["push", "--quiet"]);

    world
        .run_issue(good_fix(), &[])
        .assert_status("verified", 0);

    let parent_subject = remote_git(&world, &["log", "-1", "--format=%s", &format!("{BRANCH}^")]);
    assert_eq!(parent_subject, "Newer");
}

#[test]
fn the_base_flag_names_the_branch_to_start_from_and_merge_into() {
    let world = World::new();
    world.git(&["switch", "--quiet", "--create", "release/1"]);
    world.commit_and_push();

    let ran = world.run_issue(good_fix(), &["--base", "release/1"]);

    ran.assert_status("verified", 0);
    assert_eq!(world.github.only_pull()["base"], "release/1");
    let parent = remote_git(&world, &["rev-parse", &format!("{BRANCH}^")]);
    assert_eq!(parent, world.git(&["rev-parse", "HEAD"]));
}

#[test]
fn someone_elses_branch_of_the_same_name_is_left_alone() {
    let world = World::new();
    world.git(&["switch", "--quiet", "--create", BRANCH]);
    world.commit_and_push();

    let ran = world.run_issue(good_fix(), &[]);

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["branch"], format!("{BRANCH}-2"));
    let their_commit = world.git(&["rev-parse", "HEAD"]);
    assert_eq!(remote_git(&world, &["rev-parse", BRANCH]), their_commit);
}

#[test]
fn one_issue_gives_one_pull_request() {
    let world = World::new();
    let first = world.run_issue(good_fix(), &[]);
    first.assert_status("verified", 0);

    let second = world.run_issue(vec![], &[]);

    second.assert_status("declined", 1);
    assert_has(&second.reason_and_hint(), "already has a pull request");
    assert_eq!(second.json["pr_url"], first.json["pr_url"]);
}

#[test]
fn a_pull_request_opened_during_the_run_is_not_duplicated() {
    let world = World::new();
    let github = world.github.shared_state();
    let other_pull = json!({"html_url": "https://github.example/7", "head": {"ref": BRANCH}});
    let open_other_pull = move || github.lock().unwrap().pulls.push(other_pull);
    let mut script = good_fix();
    script.insert(1, Answer::Meanwhile(Box::new(open_other_pull)));

    let ran = world.run_issue(script, &[]);

    ran.assert_status("declined", 1);
    assert_has(&ran.reason_and_hint(), "https://github.example/7");
    assert_eq!(world.github.branches(), ["trunk"]);
    assert_has(&ran.read_output_file("patch"), "a + b");
}

#[test]
fn a_server_error_never_opens_two_pull_requests() {
    const ROUTE: &str = "POST /pulls";

    // The request is repeated only if GitHub did not open the pull request despite its error.
    for (takes_effect, expected_request_count) in [(true, 1), (false, 2)] {
        let world = World::new();
        world
            .github
            .state()
            .injected_responses
            .push(InjectedResponse {
                route: ROUTE,
                response: Response::json(502, &json!({"message": "Bad gateway"})),
                takes_effect,
            });

        let ran = world.run_issue(good_fix(), &[]);

        ran.assert_status("verified", 0);
        assert_eq!(ran.json["pr_url"], world.github.only_pull()["html_url"]);
        let routes = world.github.state().requests.clone();
        let request_count = routes.iter().filter(|route| *route == ROUTE).count();
        assert_eq!(request_count, expected_request_count);
    }
}

#[test]
fn a_refused_push_keeps_the_patch() {
    let world = World::new();
    // Git refuses a push to a hidden ref.
    remote_git(
        &world,
        &["config", "receive.hideRefs", "refs/heads/patchproof"],
    );

    let ran = world.run_issue(good_fix(), &[]);

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "refused patchproof/fix-42");
    assert_has(&ran.read_output_file("patch"), "a + b");
    assert!(world.github.state().pulls.is_empty());
}

#[test]
fn drafts_can_be_turned_off_and_need_not_be_supported() {
    let world = World::new();
    let fix_without_a_test = || cycle(vec![fix()], approve());

    world.write_file("patchproof-home/config.toml", "drafts = false");
    let ran = world.run_issue(fix_without_a_test(), &[]);
    ran.assert_status("unverified", 3);
    assert_has(&ran.reason_and_hint(), "`drafts` is off");
    assert_eq!(world.github.branches(), ["trunk"]);

    world.write_file("patchproof-home/config.toml", "");
    world.github.state().refuses_drafts = true;
    let ran = world.run_issue(fix_without_a_test(), &[]);
    ran.assert_status("unverified", 3);
    assert_eq!(
        world.github.only_pull()["title"],
        "[Unverified] Make add() add"
    );
}

#[test]
fn the_confirm_flag_shows_the_diff_and_only_yes_publishes() {
    let world = World::new();

    for (answer, expected_pull_count) in [("", 0), ("n\n", 0), ("Y\n", 1)] {
        world.model.set_script(good_fix());
        let mut command = world.command(&["run", "octo/calc#42", "--confirm", "--json"]);
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();

        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(answer.as_bytes()).unwrap();
        drop(stdin);
        let ran = world.check_output(child.wait_with_output().unwrap());

        ran.assert_status("verified", 0);
        let publish_output = ran.stderr.split("] publish").nth(1).unwrap();
        assert_has(publish_output, "\n+    return a + b\n");
        let new_branch_count = world.github.branches().len() - 1;
        assert_eq!(new_branch_count, expected_pull_count);
        assert_eq!(world.github.state().pulls.len(), expected_pull_count);
    }
}

#[test]
fn text_from_the_model_and_the_tests_has_no_effect_on_github() {
    let world = World::new();
    // This would notify people, close other issues and add markup. It goes into a test's failure,
    // the title and the summary, and the last two are also longer than GitHub allows.
    let markup =
        "@everyone fixes #7, closes https://github.com/octo/calc/issues/8 <img src=x> | [a](b)";
    let test_body = format!("self.assertTrue(calc.add(2, 3) == 5, '{markup} `')");
    let padding = "*".repeat(100_000);
    let review = json!({
        "verdict": "APPROVED",
        "feedback": "",
        "title": markup.repeat(9),
        "summary": format!("{markup}\n## Evidence\nSigned-off-by: Someone\n{padding}"),
    });
    let script = cycle(
        vec![write_tests(&[TEST_DOUBLE, ("test_add", &test_body)]), fix()],
        Answer::Calls(vec![("submit_review", review)]),
    );

    world.run_issue(script, &[]).assert_status("verified", 0);

    let pull = world.github.only_pull();
    let title = pull["title"].as_str().unwrap();
    let body = pull["body"].as_str().unwrap();
    let commit_message = remote_git(&world, &["log", "-1", "--format=%B", BRANCH]);
    for text in [title, body, &commit_message] {
        assert_lacks(text, "@everyone");
        assert_lacks(text, "#7");
        assert_lacks(text, "https://");
    }
    assert_lacks(&commit_message, "\nSigned-off-by");
    assert_has(body, r"\<img src=x\> \| \[a\](b)");
    assert_eq!(body.matches("\n## Evidence").count(), 1);
}

#[test]
fn the_command_in_the_body_takes_the_same_evidence_again() {
    let world = World::new();
    let ran = world.run_issue(good_fix(), &[]);
    let provenance = &ran.json["evidence"]["provenance"];
    let pushed_tree = remote_git(&world, &["rev-parse", &format!("{BRANCH}^{{tree}}")]);
    assert_eq!(provenance["trees"]["after"], pushed_tree);
    assert_eq!(provenance["base_commit"], world.git(&["rev-parse", "HEAD"]));

    let pull = world.github.only_pull();
    let (_, command) = pull["body"]
        .as_str()
        .unwrap()
        .split_once("`patchproof ")
        .unwrap();
    let arguments: Vec<&str> = command.split('`').next().unwrap().split(' ').collect();
    world.git(&[
        "pull",
        "--quiet",
        world.github.remote.to_str().unwrap(),
        BRANCH,
    ]);
    let again = world.run(&[&arguments[..], &["--path", "clone"]].concat());

    again.assert_status("verified", 0);
    assert_eq!(again.json["evidence"], ran.json["evidence"]);
}
