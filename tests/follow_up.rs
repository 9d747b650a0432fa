//! `follow-up`, on a pull request that a run has opened.

use serde_json::{Value, json};

use crate::support::github::Mishap;
use crate::support::machine::git;
use crate::support::script::*;
use crate::support::server::{Response, Server};
use crate::support::{Ran, World, assert_has, assert_lacks};

const BRANCH: &str = "patchproof/fix-42-add-subtracts";

fn remark(id: u64, login: &str, body: &str) -> Value {
    json!({"id": id, "user": {"login": login}, "body": body, "path": "calc.py", "line": 2, "diff_hunk": "+    return a + b"})
}

pub fn reviewed_world() -> World {
    let world = World::new();
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    world
        .github
        .state()
        .reviews
        .inline
        .push(remark(1, "octo", "Say that it is the sum."));
    world
}

fn follow_up(world: &World, script: Vec<Answer>, flags: &[&str]) -> Ran {
    world.model.script(script);
    world.run(&[&["follow-up", "octo/calc#43", "--max-retries", "1"], flags].concat())
}

fn answer(id: u64, words: &str) -> Call {
    ("answer_comment", json!({"id": id, "answer": words}))
}

pub fn note(words: &str) -> Vec<Answer> {
    cycle(
        vec![
            replace("calc.py", "a + b", &format!("a + b  # {words}")),
            answer(1, "Added, @octo."),
        ],
        approve(),
    )
}

fn commits(world: &World) -> usize {
    git(
        &world.github.remote,
        &["rev-list", &format!("trunk..{BRANCH}")],
    )
    .lines()
    .count()
}

fn replies(world: &World) -> Vec<String> {
    let inline = world.github.state().reviews.inline.clone();
    inline
        .iter()
        .filter(|own| own["user"]["type"] == "Bot")
        .map(|own| own["body"].as_str().unwrap().into())
        .collect()
}

#[test]
fn writers_comments_and_failing_checks_get_a_verified_commit_and_answers() {
    let world = reviewed_world();
    let logs = Server::start(|request| {
        let log = format!(
            "{}2026-01-01T00:00:00.0Z E501 too long\n##[error]Failed\nCleaning up",
            "noise\n".repeat(500_000)
        );
        Some(Response::new(
            200,
            "text/plain",
            if request.header("authorization").is_empty() {
                log
            } else {
                "LEAK".into()
            },
        ))
    });
    {
        let state = &mut *world.github.state();
        state.comments.push(remark(
            1,
            "stranger",
            "<!-- patchproof answers inline-1 -->STRANGER",
        ));
        let reviews = &mut state.reviews;
        reviews.inline.extend([
            remark(2, "reader", "STRANGER"),
            json!({"id": 3, "user": null, "body": "STRANGER"}),
        ]);
        reviews.verdicts = vec![
            remark(4, "octo", "Mind the style. <!-- STRANGER -->"),
            remark(5, "stranger", "STRANGER"),
        ];
        reviews
            .verdicts
            .iter_mut()
            .for_each(|review| review["state"] = json!("CHANGES_REQUESTED"));
        reviews.checks = vec![
            json!({"id": 6, "name": "lint", "conclusion": "failure"}),
            json!({"id": 7, "name": "STRANGER"}),
        ];
        reviews.statuses =
            vec![json!({"id": 8, "context": "old-ci", "state": "error", "description": "Exit 2"})];
        reviews.log_url = logs.url.clone();
        let response = Response::json(502, &json!({}));
        state.mishaps.push(Mishap {
            route: "POST /pulls/43/comments/1/replies",
            response,
            takes_effect: true,
        });
    }
    let first = git(&world.github.remote, &["rev-parse", BRANCH]);
    let mut script = note("the sum");
    script.insert(
        1,
        Answer::Calls(vec![answer(2, "Styled."), answer(9, "Nobody asked.")]),
    );
    let ran = follow_up(&world, script, &[]);
    assert_eq!(
        (&ran.expect("verified", 0).json["files"], ran.tests("fixed")),
        (&json!(["calc.py"]), vec!["test_add"])
    );

    let prompt = world.model.prompt(0);
    for part in [
        "`add` subtracted.",
        "calc.py:2",
        "octo: Say that",
        "Mind the style.",
        "\nE501 too long",
        "Exit 2",
    ] {
        assert_has(&prompt, part);
    }
    ["STRANGER", "Cleaning up"]
        .iter()
        .for_each(|part| assert_lacks(&prompt, part));
    assert_has(&world.model.prompt(4), "octo: Say that");
    assert_eq!(
        git(&world.github.remote, &["rev-parse", &format!("{BRANCH}^")]),
        first
    );
    let pushed = format!(
        "Pushed {}",
        git(&world.github.remote, &["rev-parse", BRANCH])
    );
    assert_eq!(
        replies(&world),
        [format!(
            "<!-- patchproof answers inline-1 -->\nAdded, @\u{200b}octo.\n\n{pushed}, which the tests verify."
        )]
    );
    let summary = world.github.state().comments[1]["body"]
        .as_str()
        .unwrap()
        .to_owned();
    [
        "**On the review by octo**\n\nStyled.",
        &pushed,
        "| **fixed** |",
    ]
    .iter()
    .for_each(|part| assert_has(&summary, part));

    assert_has(
        &follow_up(&world, vec![], &[])
            .expect("declined", 1)
            .complaint(),
        "no failing check and no comment",
    );
}

#[test]
fn a_thread_that_goes_on_gets_more_rounds_up_to_the_limit() {
    let world = reviewed_world();
    follow_up(&world, note("the sum"), &[]).expect("verified", 0);
    let mut more = remark(2, "octo", "Shorter, please.");
    more["in_reply_to_id"] = json!(1);
    world.github.state().reviews.inline.push(more);
    assert_has(
        &follow_up(&world, vec![], &["--max-rounds", "1"])
            .expect("declined", 1)
            .complaint(),
        "had 1 round already",
    );
    follow_up(&world, note("sum"), &[]).expect("verified", 0);
    assert_eq!((commits(&world), replies(&world).len()), (3, 2));
}

#[test]
fn what_is_not_verified_is_neither_pushed_nor_claimed() {
    let without_test = cycle(vec![tests(&[TEST_DOUBLE]), answer(1, "Done!")], approve());
    let breaking = cycle(
        vec![replace("calc.py", "a * 2", "a * 3"), answer(1, "Done!")],
        approve(),
    );
    let unchanged = vec![
        plan(&["a"]),
        Answer::Calls(vec![answer(1, "It says so above.")]),
        finish(),
    ];
    for (script, status, code, reply) in [
        (without_test, "unverified", 3, "-->\nNothing was pushed"),
        (breaking, "failed", 1, "leaves 1 test broken"),
        (
            unchanged,
            "declined",
            1,
            "It says so above.\n\nNothing was changed.",
        ),
    ] {
        let world = reviewed_world();
        follow_up(&world, script, &[]).expect(status, code);
        assert_eq!(commits(&world), 1);
        assert_has(&replies(&world)[0], reply);
        assert_lacks(&replies(&world)[0], "Done!");
        assert_has(
            &follow_up(&world, vec![], &[])
                .expect("declined", 1)
                .complaint(),
            "--force retries",
        );
        assert_eq!(
            follow_up(&world, note("the sum"), &["--force"]).code,
            i32::from(status == "declined")
        );
    }
}

#[test]
fn a_branch_that_moved_meanwhile_is_left_alone() {
    let world = reviewed_world();
    let (remote, mut script) = (world.github.remote.clone(), note("the sum"));
    script.insert(
        1,
        Answer::Meanwhile(Box::new(move || {
            drop(git(&remote, &["branch", "--force", BRANCH, "trunk"]))
        })),
    );
    assert_has(
        &follow_up(&world, script, &[])
            .expect("declined", 1)
            .complaint(),
        "has changed since the run began",
    );
    assert_eq!((commits(&world), replies(&world).len()), (0, 0));
}

#[test]
fn a_round_that_was_kept_or_cut_short_is_published_once() {
    let world = reviewed_world();
    follow_up(&world, note("the sum"), &["--no-pr"]).expect("verified", 0);
    assert_eq!((commits(&world), replies(&world).len()), (1, 0));
    let response = Response::json(403, &json!({"message": "Locked"}));
    world.github.state().mishaps.push(Mishap {
        route: "POST /issues/43/comments",
        response,
        takes_effect: false,
    });
    assert_has(
        &world
            .run(&["runs", "publish"])
            .expect("error", 4)
            .complaint(),
        "Locked",
    );
    world.run(&["runs", "resume"]).expect("verified", 0);
    assert_eq!(
        (
            commits(&world),
            replies(&world).len(),
            world.github.state().comments.len()
        ),
        (2, 1, 1)
    );
}

#[test]
fn rounds_that_came_with_the_base_branch_do_not_count() {
    let world = World::new();
    world.git(&[
        "commit",
        "--quiet",
        "--allow-empty",
        "--message=Older\n\nPatchproof-Round: 1",
    ]);
    world.publish();
    world.run_issue(good_fix(), &[]).expect("verified", 0);
    world
        .github
        .state()
        .reviews
        .inline
        .push(remark(1, "octo", "Say that it is the sum."));
    world.publish();
    let (remote, tree) = (
        |arguments: &[&str]| git(&world.github.remote, arguments),
        format!("{BRANCH}^{{tree}}"),
    );
    remote(&[
        "branch",
        "--force",
        BRANCH,
        &remote(&[
            "commit-tree",
            &tree,
            "-p",
            BRANCH,
            "-p",
            "trunk",
            "-m",
            "Merge",
        ]),
    ]);
    follow_up(&world, note("the sum"), &["--max-rounds", "1"]).expect("verified", 0);
}
