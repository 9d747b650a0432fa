//! Tests what semantic search adds to `locate`, and what it sends to the server.

use super::fake_embedder::FakeEmbedder;
use super::project::{ISSUE, PAYMENTS_PATH, assert_finds_payments, shop};
use crate::context::locate_command::{locate, ranked_paths};
use crate::support::model::MODEL_API_KEY;
use crate::support::{assert_has, assert_lacks};

#[test]
fn an_issue_that_shares_no_word_with_its_code_is_found_only_with_an_embedding_model() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);

    let result = assert_finds_payments(&world);
    assert!(result.json["files"][0]["signals"]["meaning"].as_f64() >= Some(1.0));
    assert_has(&result.stderr, "embedding with local/topics: 0 of 4 files");
    assert_has(&result.stderr, "4 of 4 files done");
    embedder.take_passages();

    world.variables.remove("EMBEDDING_MODEL");
    assert!(!ranked_paths(&locate(&world, ISSUE, &[])).contains(&PAYMENTS_PATH));
    assert!(embedder.state().batches.is_empty());
}

#[test]
fn the_closest_file_is_among_the_first_five_even_if_many_share_the_issues_words() {
    let mut world = shop(&[]);
    for number in 0..12 {
        let source = "def customers_and_buyers():\n    return unexpected_fees\n";
        world.write_file(&format!("clone/shop/customers_{number}.py"), source);
    }
    world.commit();
    let _embedder = FakeEmbedder::start(&mut world);
    let locate_with_weight = |weight| {
        let settings = format!("embeddings.weight = {weight}");
        world.write_file("patchproof-home/config.toml", settings);
        locate(&world, ISSUE, &[])
    };

    assert_eq!(ranked_paths(&locate_with_weight("0.1"))[4], PAYMENTS_PATH);
    assert_eq!(ranked_paths(&locate_with_weight("5"))[0], PAYMENTS_PATH);
    assert_has(&locate_with_weight("-1").reason_and_hint(), "from 0 to 100");
}

#[test]
fn only_the_indexed_source_code_is_sent_and_no_credential() {
    let minified = format!("function canary() {{ {} }}", "a += 1; ".repeat(400));
    // The passage is so long that it is cut inside one of the keys.
    let keys = [MODEL_API_KEY; 80].join(" ");
    let with_key = format!("def log_in():\n    return '{keys}'\n");
    let inline_tests = "pub fn visible() -> u32 { 1 + 1 }\n\
        #[cfg(test)]\nmod tests {\n    #[test]\n    fn canary() { assert_eq!(1, 1); }\n}\n";
    let source = "def canary():\n    return 'canary'\n";
    let mut world = shop(&[
        ("shop/generated.py", &format!("# @generated\n{source}")),
        ("shop/binary.py", &format!("{source}\0")),
        ("shop/huge.py", &source.repeat(40_000)),
        ("shop/bundle.js", &minified),
        ("node_modules/library/index.py", source),
        ("vendor/library.py", source),
        ("tests/test_canary.py", source),
        ("deploy/server.pem", "canary canary canary canary canary"),
        ("NOTES.md", "canary canary canary canary canary"),
        ("shop/account.py", &with_key),
        ("src/lib.rs", inline_tests),
    ]);
    world.write_file("clone/shop/uncommitted.py", source);
    let embedder = FakeEmbedder::start(&mut world);

    assert_finds_payments(&world);

    let sent = embedder.take_passages().join("\n");
    assert_has(&sent, "def log_in()");
    assert_has(&sent, "pub fn visible()");
    assert_lacks(&sent, &MODEL_API_KEY[..4]);
    assert_lacks(&sent, "canary");
}

#[test]
fn a_key_goes_only_to_its_own_server() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);
    let url = world.variables["EMBEDDING_BASE_URL"].clone();
    let chat_key = format!("Bearer {MODEL_API_KEY}");

    assert_finds_payments(&world);
    assert_eq!(embedder.state().authorization, "");

    world.variables.remove("EMBEDDING_BASE_URL");
    world.set_variable("LLM_BASE_URL", &url);
    assert_finds_payments(&world);
    assert_eq!(embedder.state().authorization, chat_key);

    world.write_file(
        ".env",
        format!("EMBEDDING_BASE_URL={url}\nEMBEDDING_API_KEY=own-key\n"),
    );
    assert_finds_payments(&world);
    assert_eq!(embedder.state().authorization, "Bearer own-key");

    world.write_file(".env", "");
    world.set_variable("EMBEDDING_MODEL", "openai/text-embedding-3-small");
    world.set_variable("OPENAI_BASE_URL", &url);
    world.set_variable("OPENAI_API_KEY", "hosted-key");
    let result = assert_finds_payments(&world);
    assert_eq!(embedder.state().authorization, "Bearer hosted-key");
    assert_has(&result.stderr, "embeddings: 80 tokens, $0.0000");
}

#[test]
fn the_prefixes_of_a_model_go_in_front_of_the_texts() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);
    assert_finds_payments(&world);
    embedder.take_passages();

    let settings = "[embeddings]\nquery_prefix = 'query: '\ncode_prefix = 'passage: '\n";
    world.write_file("patchproof-home/config.toml", settings);
    assert_finds_payments(&world);

    assert!(embedder.state().batches[0][0].starts_with("query: Customers"));
    let passages = embedder.take_passages();
    assert_eq!(passages.len(), 6);
    assert!(passages.iter().all(|text| text.starts_with("passage: ")));
}
