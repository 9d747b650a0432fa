//! Tests that a patch makes the change that it was made from.

use std::fs;

use anyhow::Result;

use super::clone::TestClone;
use crate::workspace::{Tree, apply_patch};

fn saved_patch(clone: &TestClone) -> Vec<u8> {
    fs::read(clone.path("patch")).unwrap()
}

fn apply_to_main(clone: &TestClone, patch: &[u8]) -> Result<Tree> {
    apply_patch(&clone.git(), &clone.tree_at("main"), patch)
}

#[test]
fn a_patch_on_a_base_that_has_moved_gives_what_a_merge_gives() {
    let series = "edit 10; commit; git mv old new; edit 20; commit; echo more >>new; commit";
    let mails = "git format-patch --stdout main";
    // Each row makes commits on a branch, and then writes them as a patch.
    for (commits, write_patch) in [
        (series, mails),
        (series, "git format-patch --stdout --cover-letter main"),
        (series, "git format-patch --stdout --attach main"),
        (series, "git log --patch --reverse main.."),
        (series, "git diff -U0 main"),
        ("edit 10; commit; commit; edit 20; commit", mails),
        ("edit 3; commit; edit 20; commit", mails),
        ("touch new; git rm --quiet empty; commit", "git diff main"),
        ("chmod +x old; ln -s old link; commit", "git diff main"),
        (
            "printf '\\0\\1' >binary; edit 20; commit",
            "git diff --binary main",
        ),
        (
            "(seq 20; echo new; seq 21 30) >lines; commit",
            "git diff -U0 main",
        ),
        (
            "(seq 20; echo new; seq 21 30) >lines; commit",
            "git format-patch --stdout -U0 main",
        ),
        ("printf 'a\\r\\nb\\r\\n' >old; commit", mails),
        ("printf 'caf\\351\\n' >old; commit", "git diff main"),
        (
            "edit 20; commit",
            "seq 30 | diff -u --label a/lines --label b/lines - lines || true",
        ),
    ] {
        let clone = TestClone::after(&format!(
            "touch empty; printf '\\0' >binary; commit
             git switch --quiet --create work; {commits}
             ({write_patch}) >../patch
             git switch --quiet main; (echo top; echo top; seq 30) >lines; commit
             git switch --quiet work; git merge --quiet --no-edit main"
        ));

        let result = apply_to_main(&clone, &saved_patch(&clone));

        let case = format!("{commits}; {write_patch}");
        assert_eq!(
            result.expect(&case).id(),
            clone.tree_at("work").id(),
            "{case}"
        );
    }
}

#[test]
fn every_way_to_save_a_patch_gives_the_same_tree() {
    for write_patch in ["git diff main", "git format-patch --stdout main"] {
        let clone = TestClone::after(&format!(
            "git switch --quiet --create work; edit 5; echo café >new; commit
             {write_patch} >../patch"
        ));
        let text = String::from_utf8(saved_patch(&clone)).unwrap();
        let crlf_text = text.replace('\n', "\r\n");
        let marked_text = format!("\u{feff}{crlf_text}");

        for patch in [
            format!("\u{feff}{text}").into_bytes(),
            text.trim_end().into(),
            crlf_text.into_bytes(),
            marked_text
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        ] {
            let tree = apply_to_main(&clone, &patch).unwrap();

            assert_eq!(tree.id(), clone.tree_at("work").id());
        }
    }
}

#[test]
fn a_converted_patch_still_fits_a_file_with_crlf() {
    let clone = TestClone::after(
        "printf 'a\\r\\nb\\r\\n' >old; commit
         git switch --quiet --create work; printf 'a\\r\\nc\\r\\n' >old; commit
         git diff main >../patch",
    );
    let text = String::from_utf8(saved_patch(&clone)).unwrap();

    for source in [text.clone(), text.replace('\r', "")] {
        let patch = source.replace('\n', "\r\n");

        let tree = apply_to_main(&clone, patch.as_bytes()).unwrap();

        assert_eq!(tree.id(), clone.tree_at("work").id());
    }
}

#[test]
fn a_patch_that_cannot_be_placed_is_refused() {
    // Each row has a script that prints a patch, and a part of the message.
    for (script, message) in [
        ("echo prose", "No valid patches"),
        ("edit 5; git diff --color", "--no-color"),
        ("echo From me", "it changes no file"),
        (
            "edit 5; commit; edit 6; commit; edit 20; commit
             git format-patch --stdout -1 HEAD; git format-patch --stdout -1 HEAD~",
            "patch 2 of 2",
        ),
        (
            "echo top >lines; git add lines; echo end >>lines; git diff -U0
             git reset --quiet --hard; git prune",
            "was made from files that your clone lacks",
        ),
        (
            "edit 5; git diff | sed 's/lines/..\\/outside/g'",
            "../outside",
        ),
        (
            "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),vendor
             git diff --cached",
            "moves a submodule",
        ),
    ] {
        let clone = TestClone::after(&format!(
            "git switch --quiet --create work; ({script}) >../patch"
        ));

        let error = apply_to_main(&clone, &saved_patch(&clone)).err();

        let error = format!("{:#}", error.expect(script));
        assert!(error.contains(message), "{script}: {error}");
    }
}
