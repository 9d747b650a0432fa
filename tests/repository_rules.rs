//! Tests that a run meets a repository's rules, or stops before it spends, and that GitHub's words
//! reach the user when it refuses a push.

use serde_json::json;

use crate::follow_up::{add_code_comment, reviewed_world};
use crate::support::github::{InjectedResponse, PushRefusal, Ruleset};
use crate::support::http_server::Response;
use crate::support::machine::git;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};

const BRANCH: &str = "patchproof/fix-42-add-subtracts";
const ALL_BRANCHES: &str = "";

fn remote_git(world: &World, arguments: &[&str]) -> String {
    git(&world.github.remote, arguments)
}

fn inject(world: &World, route: &'static str, status: u16, takes_effect: bool) {
    let injected = InjectedResponse {
        route,
        response: Response::json(status, &json!({"message": "Not now"})),
        takes_effect,
    };
    world.github.state().injected_responses.push(injected);
}

fn is_signed(world: &World, branch: &str) -> bool {
    let tip = remote_git(world, &["rev-parse", branch]);
    world.github.state().signed_commits.contains(&tip)
}

/// Asserts that the branch has one commit, whose tree is the base with the run's patch.
#[track_caller]
fn assert_one_commit_of_patch(world: &World, ran: &CommandResult) {
    world.git(&["apply", "--cached", ran.json["patch"].as_str().unwrap()]);
    let trees = remote_git(world, &["log", "--format=%T", &format!("trunk..{BRANCH}")]);
    assert_eq!(trees, world.git(&["write-tree"]));
    assert_eq!(world.github.branches(), [BRANCH, "trunk"]);
}

#[track_caller]
fn assert_stops_before_spending(world: &World, ran: &CommandResult, message: &str) {
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), message);
    assert_eq!(world.model.requests().len(), 0);
}

#[test]
fn the_name_and_the_message_are_fitted_to_the_branches_and_the_rules() {
    let world = World::new();
    remote_git(&world, &["branch", "patchproof", "trunk"]);
    world.git(&["config", "commit.gpgsign", "true"]);
    world.github.state().rulesets = vec![
        Ruleset::with_pattern(ALL_BRANCHES, "branch_name_pattern", "^(fix|feature)/"),
        Ruleset::new("^fix/", "creation"),
        Ruleset::with_pattern("^trunk$", "commit_message_pattern", r"^fix: .*#\d+"),
        Ruleset::with_pattern(ALL_BRANCHES, "commit_message_pattern", "Signed-off-by"),
        Ruleset {
            bypass: Some("always"),
            ..Ruleset::with_pattern("patchproof", "commit_message_pattern", "CALC-")
        },
    ];

    let ran = world.run_issue(good_fix(), &[]);

    ran.assert_status("verified", 0);
    assert_eq!(
        ran.json["branch"],
        "feature/patchproof-fix-42-add-subtracts"
    );
    assert_eq!(
        world.github.only_pull()["title"],
        "fix: make add() add (#42)"
    );
    let (preflight, _) = ran.stderr.split_once("] plan").unwrap();
    assert_has(preflight, "commit.gpgsign is on");
    assert_lacks(&ran.stderr, "a rule for");
}

#[test]
fn a_rule_that_cannot_be_met_stops_the_run_unless_it_may_not_apply() {
    let world = World::new();
    let with_pattern = |rule_type| Ruleset::with_pattern(ALL_BRANCHES, rule_type, "^CALC-");
    world.github.state().signing_is_off = true;

    for (ruleset, message) in [
        (Ruleset::new(ALL_BRANCHES, "creation"), "may not be created"),
        (with_pattern("branch_name_pattern"), "bypass list"),
        (with_pattern("commit_message_pattern"), "under [commit]"),
        (with_pattern("commit_author_email_pattern"), "the author's"),
        (with_pattern("committer_email_pattern"), "the committer's"),
        (
            Ruleset::new(ALL_BRANCHES, "required_signatures"),
            "must be signed",
        ),
    ] {
        world.github.state().rulesets = vec![ruleset];

        assert_stops_before_spending(&world, &world.run_issue(vec![], &[]), message);
    }

    // A fork has rules of its own.
    world.github.state().read_only = true;
    world.github.state().fork_lag = Some(0);
    world.github.state().rulesets[0].repo = "guest/calc-1";
    assert_stops_before_spending(&world, &world.run_issue(vec![], &[]), "in guest/calc-1");

    // GitHub does not say who may bypass the first rule, and the second binds only the merge.
    world.github.state().rulesets[0].bypass = None;
    world.github.state().protects_trunk_by_signatures = true;
    let ran = world.run_issue(vec![decline("No.")], &[]);
    ran.assert_status("declined", 1);
    assert_has(&ran.stderr, "GitHub may refuse the push");
    assert_has(&ran.stderr, "before it can be merged, as a rule for trunk");
}

#[test]
fn a_token_that_cannot_open_the_pull_request_costs_no_model_call_and_no_fork() {
    let mut world = World::new();
    world.github.state().fork_lag = Some(0);

    let refusal = "GitHub Actions is not permitted to create or approve pull requests";
    world.github.state().pull_request_refusal = Some(refusal);
    assert_stops_before_spending(&world, &world.run_issue(vec![], &[]), "Turn on \"Allow");

    world.github.state().read_only = true;
    world.github.state().pull_request_refusal = Some("Resource not accessible by integration");
    let ran = world.run_issue(vec![], &[]);
    assert_stops_before_spending(&world, &ran, "pull-requests: write");

    let refusal = "guest does not have the correct permissions to execute `CreatePullRequest`";
    world.github.state().pull_request_refusal = Some(refusal);
    assert_stops_before_spending(&world, &world.run_issue(vec![], &[]), "this account");

    world.github.state().pull_request_refusal = None;
    world.set_variable("GITHUB_TOKEN", &world.github.use_fine_grained_token());
    let ran = world.run_issue(vec![], &[]);
    assert_stops_before_spending(&world, &ran, "Use a classic token");
    assert_has(&ran.reason_and_hint(), "Permission denied");
    assert!(!world.root.join("github/guest").exists());
}

#[test]
fn a_refusal_is_shown_and_a_resumed_run_makes_a_commit_that_fits() {
    let world = World::new();
    world.github.state().push_refusal = Some(PushRefusal::Secret);

    let ran = world.run_issue(good_fix(), &[]);

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "It said: error: GH013");
    assert_has(
        &ran.reason_and_hint(),
        "secrets path: calc.py:2 https://github.example/unblock",
    );
    assert_has(&ran.reason_and_hint(), "revoke it");
    assert_has(&ran.read_output_file("patch"), "a + b");

    world.github.state().push_refusal = Some(PushRefusal::WorkflowScope);
    let ran = world.run(&["runs", "resume"]);
    ran.assert_status("error", 4);
    assert_has(
        &ran.reason_and_hint(),
        "Give the token the `workflow` scope",
    );

    world.github.state().push_refusal = None;
    let rule = Ruleset::with_pattern(ALL_BRANCHES, "committer_email_pattern", "@calc.org$");
    world.github.state().rulesets.push(rule);
    world.git(&["config", "user.name", "Dev"]);
    world.git(&["config", "user.email", "dev@calc.org"]);
    world.run(&["runs", "resume"]).assert_status("verified", 0);
}

#[test]
fn a_bot_gets_one_signed_commit_of_the_tested_tree() {
    let world = World::with_files(&[("old.txt", "old")]);
    world.github.state().rulesets = vec![Ruleset::new(ALL_BRANCHES, "required_signatures")];
    // The branch is made, but its reply is lost. Then the run stops before the pull request.
    inject(&world, "POST /git/refs", 502, true);
    inject(&world, "POST /pulls", 403, false);
    let other_changes = vec![
        write("empty.txt", ""),
        shell("chmod +x calc.py && rm old.txt"),
    ];
    let script = cycle([vec![add_test(), fix()], other_changes].concat(), approve());

    world.run_issue(script, &[]).assert_status("error", 4);
    let ran = world.run(&["runs", "resume"]);

    ran.assert_status("verified", 0);
    for part in ["new mode 100755", "deleted file", "empty.txt"] {
        assert_has(&ran.read_output_file("patch"), part);
    }
    assert_one_commit_of_patch(&world, &ran);
    assert!(is_signed(&world, BRANCH));
    assert_eq!(world.github.only_pull()["title"], "Make add() add");
}

#[test]
fn a_person_gets_one_signed_commit_whose_sign_off_names_its_author() {
    let world = World::with_files(&[("patchproof.toml", "commit.sign_off = true")]);
    world.github.state().token_is_personal = true;
    world.github.state().keeps_email_private = true;
    world.github.state().protects_trunk_by_signatures = true;
    // The commit is made, but its reply is lost. Then the run stops before it has read the commit.
    inject(&world, "POST createCommitOnBranch", 502, true);
    inject(&world, "GET /git/commits/", 403, false);

    world.run_issue(good_fix(), &[]).assert_status("error", 4);
    let ran = world.run(&["runs", "resume"]);

    ran.assert_status("verified", 0);
    assert_one_commit_of_patch(&world, &ran);
    assert!(is_signed(&world, BRANCH));
    let field = |format| remote_git(&world, &["log", "-1", format, BRANCH]);
    assert_has(
        &field("--format=%B"),
        &field("--format=Signed-off-by: %an <%ae>"),
    );
    assert_has(&field("--format=%ae"), "noreply");
}

#[test]
fn a_signed_commit_with_another_tree_is_never_published() {
    // The GraphQL API drops the mode of this file.
    let world = World::new();
    world.git(&["config", "core.fileMode", "false"]);
    world.git(&["update-index", "--chmod=+x", "calc.py"]);
    world.commit_and_push();
    world.github.state().token_is_personal = true;
    world.github.state().rulesets = vec![Ruleset::new(ALL_BRANCHES, "required_signatures")];

    let ran = world.run_issue(good_fix(), &[]);

    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "differs from the tested tree");
    assert_eq!(world.github.branches(), ["trunk"]);

    // If only the merge needs a signature, the tested tree is pushed without one.
    world.github.state().rulesets[0].branches = "^trunk$";
    let ran = world.run(&["runs", "resume"]);
    ran.assert_status("verified", 0);
    assert_has(&ran.stderr, "The commit is not signed");
    assert_one_commit_of_patch(&world, &ran);
}

#[test]
fn a_follow_up_reads_the_rules_of_its_branch() {
    let world = reviewed_world();
    let follow_up = |script| {
        world.model.set_script(script);
        world.run(&["follow-up", "octo/calc#43"])
    };

    for rule_type in ["pull_request", "code_scanning"] {
        world.github.state().rulesets = vec![Ruleset::new(ALL_BRANCHES, rule_type)];
        assert_stops_before_spending(&world, &follow_up(vec![]), "no commit may be pushed");
    }

    world.github.state().rulesets = vec![Ruleset::new(ALL_BRANCHES, "required_signatures")];
    follow_up(add_code_comment("the sum")).assert_status("verified", 0);
    assert!(is_signed(&world, BRANCH));
    let commit_count = remote_git(
        &world,
        &["rev-list", "--count", &format!("trunk..{BRANCH}")],
    );
    assert_eq!(commit_count, "2");
}
