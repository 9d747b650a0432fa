//! Tests which files are embedded when, and that none is paid for twice.

use std::collections::HashSet;

use super::fake_embedder::{FakeEmbedder, Fault, error};
use super::project::{ISSUE, add_modules, assert_finds_payments, shop};
use crate::context::locate_command::{LOCATE_IN_CLONE, locate};
use crate::support::machine::{files_under, wait_until};
use crate::support::{assert_each_has, assert_has};

/// The shop has this many passages, and each added module has ten.
const SHOP_PASSAGES: usize = 6;

#[test]
fn vectors_are_cached_by_blob_and_by_model() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);
    let first_result = assert_finds_payments(&world);
    assert_eq!(embedder.take_passages().len(), SHOP_PASSAGES);

    assert_eq!(assert_finds_payments(&world).json, first_result.json);
    assert_eq!(embedder.take_passages().len(), 0);

    world.git(&["mv", "shop/gallery.py", "shop/album.py"]);
    world.write_file("clone/shop/sky.py", "def drizzle():\n    return rain()\n");
    world.commit();
    assert_finds_payments(&world);
    assert_each_has(&embedder.take_passages(), &["drizzle"]);

    world.set_variable("EMBEDDING_MODEL", "local/another");
    assert_finds_payments(&world);
    assert_eq!(embedder.take_passages().len(), SHOP_PASSAGES);
}

#[test]
fn damaged_vectors_are_made_again() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);
    assert_finds_payments(&world);
    embedder.take_passages();

    for path in files_under(&world.root.join("patchproof-home/cache")).keys() {
        if path.parent().unwrap().ends_with("vectors-1") {
            std::fs::write(path, "not vectors").unwrap();
        }
    }

    assert_finds_payments(&world);
    assert_eq!(embedder.take_passages().len(), SHOP_PASSAGES);
}

#[test]
fn a_first_use_embeds_the_likely_files_and_later_ones_go_on() {
    let mut world = shop(&[]);
    add_modules(&world, 30);
    let embedder = FakeEmbedder::start(&mut world);
    world.write_file(
        "patchproof-home/config.toml",
        "embeddings.max_passages = 60",
    );
    let issue = "step_27_3 loses its state\n";

    let result = locate(&world, issue, &[]);
    assert_has(&result.stderr, "the next search goes on");
    assert!(embedder.state().batches.len() <= 7);
    let mut passages = embedder.take_passages();
    assert_has(&passages[0], "step_27_0");
    assert_eq!(passages.len(), 80);

    locate(&world, issue, &[]);
    passages.extend(embedder.take_passages());
    assert_eq!(passages.len(), 160);

    let result = locate(&world, issue, &["--embed-all"]);
    assert_has(&result.stderr, "34 of 34 files done");
    passages.extend(embedder.take_passages());
    assert_eq!(passages.len(), 300 + SHOP_PASSAGES);
    assert_eq!(
        HashSet::<&String>::from_iter(&passages).len(),
        passages.len()
    );
}

#[test]
fn a_killed_index_loses_only_the_files_in_progress() {
    let mut world = shop(&[]);
    add_modules(&world, 12);
    let embedder = FakeEmbedder::start(&mut world);
    let has_ninth_module = |texts: &[String]| texts.concat().contains("step_8_0");
    embedder.fail_when(move |texts| has_ninth_module(texts).then_some(Fault::NeverAnswer));
    world.write_file("issue.md", "A step loses its state\n");

    let mut child = world.command(&LOCATE_IN_CLONE).spawn().unwrap();
    wait_until("the third group", || {
        has_ninth_module(&embedder.state().batches.concat())
    });
    child.kill().unwrap();
    child.wait().unwrap();
    embedder.take_passages();
    embedder.fail_when(|_| None);

    assert_finds_payments(&world);
    assert_eq!(embedder.take_passages().len(), 40 + SHOP_PASSAGES);
}

#[test]
fn a_file_that_the_server_refuses_does_not_hold_up_the_others() {
    let mut world = shop(&[]);
    add_modules(&world, 12);
    let embedder = FakeEmbedder::start(&mut world);
    embedder
        .fail_when(|texts| error(400, "refused").filter(|_| texts.concat().contains("step_3_0")));

    let result = assert_finds_payments(&world);

    assert_has(&result.stderr, "warning: Some files are not embedded");
    assert_has(&embedder.take_passages().concat(), "step_11_9");
    locate(&world, ISSUE, &["--embed-all"]).assert_status("error", 4);
}

#[test]
fn a_file_with_very_many_definitions_is_covered_by_few_passages() {
    let define = |number| format!("def item_{number}():\n    return {number}\n");
    let source: String = (0..1000).map(define).collect();
    let mut world = shop(&[("shop/items.py", &source)]);
    let embedder = FakeEmbedder::start(&mut world);

    assert_finds_payments(&world);

    assert!(embedder.state().batches.iter().all(|it| it.len() <= 64));
    let passages = embedder.take_passages();
    assert_eq!(passages.len(), 250 + SHOP_PASSAGES);
    assert_has(&passages.concat(), "def item_999()");
}
