//! Tests that `locate` still ranks when the embedding model is wrongly named, away or odd.

use serde_json::json;

use super::fake_embedder::{FakeEmbedder, Fault, error};
use super::project::{ISSUE, assert_finds_payments, shop};
use crate::context::locate_command::{locate, ranked_paths};
use crate::support::http_server::Response;
use crate::support::machine::free_port;
use crate::support::{World, assert_has, assert_has_all, assert_lacks};

const WORDY_ISSUE: &str = "The forecast is wrong\n";

#[track_caller]
fn assert_ranks_without_meaning(world: &World, warning_parts: &[&str]) {
    let result = locate(world, WORDY_ISSUE, &["--explain"]);
    assert_eq!(ranked_paths(&result), ["shop/sky.py"]);
    assert_lacks(&result.stdout, "meaning");
    assert_has(&result.stderr, "warning: Going on without semantic search");
    assert_has_all(&result.stderr, warning_parts);
}

#[test]
fn a_wrong_setting_gives_a_warning_with_the_next_step() {
    let mut world = shop(&[]);
    world.variables.remove("LLM_BASE_URL");
    for (name, next_step) in [
        ("text-embedding-3-small", "Write PROVIDER/NAME"),
        ("BAAI/bge-small-en", "Write PROVIDER/NAME"),
        ("openai/", "Write PROVIDER/NAME"),
        ("anthropic/any", "anthropic has no embedding models"),
        ("openai/any", "Set OPENAI_API_KEY"),
        ("local/any", "needs EMBEDDING_BASE_URL"),
    ] {
        world.set_variable("EMBEDDING_MODEL", name);
        assert_ranks_without_meaning(&world, &[next_step]);
    }

    // The proxy makes sure that nothing leaves the machine, even if this guard fails.
    world.variables.remove("EMBEDDING_MODEL");
    world.set_variable("HTTPS_PROXY", &format!("http://127.0.0.1:{}", free_port()));
    world.write_file(
        ".env",
        "EMBEDDING_MODEL=local/any\nEMBEDDING_BASE_URL=https://embed.invalid",
    );
    assert_ranks_without_meaning(&world, &["set EMBEDDING_MODEL in the environment"]);

    world.write_file(".env", "");
    let result = locate(&world, ISSUE, &["--embed-all"]);
    assert_eq!(result.exit_code, 2);
    assert_has(&result.reason_and_hint(), "Set EMBEDDING_MODEL");
}

#[test]
fn a_server_that_is_away_or_answers_oddly_gives_a_warning() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);

    embedder.fail_when(|_| error(404, "no such model"));
    assert_ranks_without_meaning(&world, &["no such model", "Check EMBEDDING_MODEL"]);
    embedder.fail_when(|_| error(401, "who are you"));
    assert_ranks_without_meaning(&world, &["Check the key"]);
    embedder.fail_when(|_| Some(Fault::Respond(Response::new(200, "text/html", "<p>Hello"))));
    assert_ranks_without_meaning(&world, &["one vector for each text"]);

    // The query works in these two, and the batch after it does not.
    embedder.fail_when(|texts| error(400, "no batches").filter(|_| texts.len() > 2));
    assert_ranks_without_meaning(&world, &["no batches"]);
    embedder.fail_when(|texts| {
        let body = json!({"data": [{"embedding": [1.0]}, {"embedding": [1.0]}]});
        (texts.len() == 2).then(|| Fault::Respond(Response::json(200, &body)))
    });
    assert_ranks_without_meaning(&world, &["differ in length"]);

    let closed_url = format!("http://127.0.0.1:{}/v1", free_port());
    world.set_variable("EMBEDDING_BASE_URL", &closed_url);
    assert_ranks_without_meaning(&world, &["Connection refused", &closed_url]);
}

#[test]
fn a_brief_outage_is_waited_out_and_what_is_too_long_is_cut() {
    let long_source = format!("def drizzle():\n{}", "    rain += 1\n".repeat(50));
    let mut world = shop(&[("shop/long.py", &long_source)]);
    let embedder = FakeEmbedder::start(&mut world);
    let mut has_failed = false;
    embedder.fail_when(move |texts| {
        if !std::mem::replace(&mut has_failed, true) {
            return error(503, "loading the model");
        }
        let is_too_long = texts.len() > 2 || texts.iter().any(|text| text.len() > 200);
        error(500, "input is too large to process").filter(|_| is_too_long)
    });

    let result = assert_finds_payments(&world);

    assert_lacks(&result.stderr, "warning");
    assert_has(&result.stderr, "5 of 5 files done");
}

#[test]
fn doctor_tries_the_embedding_model() {
    let mut world = World::new();
    let check = |world: &World| world.run(&["doctor", "--only", "embeddings"]);
    assert_has(
        &check(&world).assert_status("failed", 1).stdout,
        "Set EMBEDDING_MODEL",
    );

    let embedder = FakeEmbedder::start(&mut world);
    assert_has(
        &check(&world).assert_status("passed", 0).stdout,
        "vectors of 3 numbers",
    );

    embedder.fail_when(|_| error(404, "no such model"));
    assert_has(
        &check(&world).assert_status("failed", 1).stdout,
        "no such model",
    );
}
