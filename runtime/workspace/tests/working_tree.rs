//! Tests that a working tree is read as git would commit it.

use std::fs::{self, File};
use std::path::PathBuf;

use super::clone::TestClone;
use crate::workspace::untracked::Omission;

/// The filter scrambles letters, and leaves a trace when it runs.
const COMMIT_A_FILTERED_FILE: &str = "
    git config filter.scramble.clean 'touch ../ran; tr a-z b-za'
    git config filter.scramble.required true
    echo '*.secret filter=scramble' >.gitattributes
    echo password >a.secret
    commit
    rm ../ran
";
const ADD_A_SUBMODULE: &str = "
    git clone --quiet . ../library
    git submodule --quiet add ../library vendor
    commit
";

#[test]
fn the_tree_is_the_one_that_git_would_commit() {
    let move_submodule = format!("{ADD_A_SUBMODULE} cd vendor; edit 3; rm ../edited; commit");
    for script in [
        "",
        "edit 2; rm old; mkdir new; echo >'new/a b'; echo >é; echo >./-x; ln -s lines link",
        "edit 2; git add lines; edit 3; echo >new; git add --intent-to-add new",
        "echo >new; git add new; rm new; chmod +x old",
        "echo old >.gitignore; git rm --quiet --cached old",
        "echo new >.gitignore; echo >new; git add --force new",
        "echo new >../ignored; git config --global core.excludesFile '~/ignored'; echo >new",
        "git config core.autocrlf true; printf 'old\\r\\nnew\\r\\n' >old",
        "echo 'old text ident' >.gitattributes; printf '$Id: 1 $\\r\\n' >old",
        "echo 'old working-tree-encoding=UTF-16LE' >.gitattributes; printf 'a\\0' >old",
        "git config core.fileMode false; chmod +x lines; edit 2",
        "mkdir a; echo >a/b; commit; git sparse-checkout set --cone; edit 2",
        "mkdir a; echo >a/b; commit; git sparse-checkout set --cone --sparse-index; edit 2",
        "git config core.splitIndex true; git update-index --split-index; edit 2",
        "git update-index --skip-worktree old; echo local >old; edit 2",
        "git update-index --assume-unchanged old; echo local >old; edit 2",
        "rm old; mkdir old; echo >old/new",
        "mkdir a b; echo >a/c; echo >b/c; commit; rm -r a; ln -s b a",
        "git clone --quiet . ../main; cd ..; rm -rf clone; git -C main worktree add ../clone; \
         cd clone; edit 2",
        "rm .git/index",
        &move_submodule,
    ] {
        let clone = TestClone::after(script);

        let working_tree = clone.read().unwrap();

        let id = working_tree.tree.id().to_string();
        assert_eq!(id, clone.stage_all(), "{script}");
        assert!(working_tree.left_out.is_empty(), "{script}");
    }
}

#[test]
fn untracked_credentials_huge_files_and_other_clones_are_left_out() {
    let clone = TestClone::after(
        "mkdir web; echo >.env; echo >web/.env.local; echo >.env.example
         echo >.env.test; git add .env.test; git init --quiet other",
    );
    let huge_file = File::create(clone.path("clone/huge")).unwrap();
    huge_file.set_len((100 << 20) + 1).unwrap();

    let working_tree = clone.read().unwrap();

    let paths: Vec<_> = working_tree.tree.paths().collect();
    assert_eq!(paths, [".env.example", ".env.test", "lines", "old"]);
    for (omission, expected) in [
        (Omission::Credentials, vec![".env", "web/.env.local"]),
        (Omission::TooLarge, vec!["huge"]),
        (Omission::NestedRepository, vec!["other"]),
    ] {
        let expected: Vec<_> = expected.into_iter().map(PathBuf::from).collect();
        assert_eq!(working_tree.left_out[&omission], expected);
    }
}

#[test]
fn a_filtered_file_is_taken_as_it_was_staged() {
    for script in [
        "edit 2",
        "rm a.secret",
        "echo more >>a.secret; echo new >b.secret; git add --all; rm ../ran",
        // A clone that has never been unlocked has the stored contents on disk.
        "git cat-file blob :a.secret >a.secret",
    ] {
        let clone = TestClone::after(&format!("{COMMIT_A_FILTERED_FILE}{script}"));

        let tree = clone.read().unwrap().tree;

        assert!(!clone.path("ran").exists(), "{script}");
        let patch = clone.tree_at("HEAD").diff_to(&tree, 3).unwrap();
        assert!(!patch.contains("password"), "{script}");
        if !script.contains("cat-file") {
            assert_eq!(tree.id().to_string(), clone.stage_all(), "{script}");
        }
    }
}

#[test]
fn a_filtered_file_that_is_not_staged_is_refused() {
    for script in [
        "echo more >>a.secret",
        // This edit keeps the size, and most likely comes in the same second as the commit.
        "sleep 0.02; echo passport >a.secret",
        "echo new >b.secret",
        "echo new >b.secret; git add --intent-to-add b.secret",
    ] {
        let clone = TestClone::after(&format!("{COMMIT_A_FILTERED_FILE}{script}"));
        clone.shell("rm -f ../ran");

        let error = clone.read().err().expect(script).to_string();

        assert!(error.contains(".secret through the filter `scramble`"));
        assert!(!clone.path("ran").exists(), "{script}");
        assert_eq!(clone.shell("find ../store/git/objects/?? || true"), "");
    }
}

#[test]
fn no_program_that_the_clone_or_a_submodule_configures_is_run() {
    let clone = TestClone::after(&format!(
        "{ADD_A_SUBMODULE}
         program=$HOME/post-index-change
         printf '#!/bin/sh\\ntouch %s/ran\\n' $HOME >$program
         chmod +x $program
         for folder in . vendor; do
             git -C $folder config core.fsmonitor $program
             git -C $folder config core.hooksPath $HOME
         done
         edit 2"
    ));

    clone.read().unwrap();
    assert!(!clone.path("ran").exists());

    clone.stage_all();
    assert!(clone.path("ran").exists());
}

#[test]
fn conflicts_are_reported_until_they_are_marked_as_resolved() {
    let clone = TestClone::after(
        "git switch --quiet --create other; echo theirs >old; commit
         git switch --quiet main; echo ours >old; commit
         git merge other || true",
    );

    let working_tree = clone.read().unwrap();
    assert_eq!(working_tree.conflicts, [PathBuf::from("old")]);
    assert_eq!(working_tree.tree.id().to_string(), clone.stage_all());

    assert!(clone.read().unwrap().conflicts.is_empty());
}

#[test]
fn a_damaged_object_is_written_again() {
    let clone = TestClone::after("edit 2");
    let tree = clone.read().unwrap().tree;
    let contents = tree.read("lines", usize::MAX).unwrap();

    for id in [tree.id(), tree.entry("lines").unwrap().blob] {
        for kept_bytes in [0, 20] {
            let hex = id.to_string();
            let file = clone.path(&format!("store/git/objects/{}/{}", &hex[..2], &hex[2..]));
            let start = fs::read(&file).unwrap()[..kept_bytes].to_vec();
            fs::remove_file(&file).unwrap();
            fs::write(&file, start).unwrap();

            let tree = clone.read().unwrap().tree;

            assert_eq!(tree.read("lines", usize::MAX).as_ref(), Some(&contents));
        }
    }
}
