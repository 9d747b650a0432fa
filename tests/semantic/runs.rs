//! Tests semantic search in a run: the map, the model's tool and the budget.

use serde_json::json;

use super::fake_embedder::{FakeEmbedder, TOKENS_PER_TEXT, error};
use super::project::{ISSUE, add_modules, shop};
use crate::support::script::{ToolCall, decline, good_fix, plan, write};
use crate::support::{World, assert_has, assert_lacks};

fn search(query: &str) -> ToolCall {
    ("search_by_meaning", json!({"query": query}))
}

fn is_tool_offered(world: &World) -> bool {
    let tools = world.model.requests()[0]["tools"].to_string();
    tools.contains("search_by_meaning")
}

#[test]
fn the_map_quotes_code_by_meaning_and_the_tool_sees_the_models_edits() {
    let mut world = shop(&[]);
    world.write_file("issue.md", ISSUE);
    let _embedder = FakeEmbedder::start(&mut world);
    let in_folder = json!({"query": "the weather", "path": "extra"});

    let (answers, _) = world.run_tool_calls(vec![
        search("what the weather will be"),
        write(
            "extra/storm.py",
            "def storm():\n    return rain() + photo()\n",
        ),
        ("search_by_meaning", in_folder),
        search(" "),
    ]);

    assert!(is_tool_offered(&world));
    assert_has(
        &world.model.prompt(0),
        "5\t    payment = bank.withdraw_money",
    );
    assert!(answers[0].starts_with("shop/sky.py:1-2 forecast\n1\tdef forecast(city):"));
    assert!(answers[2].starts_with("extra/storm.py:1-2 storm\n"));
    assert_lacks(&answers[2], "sky.py");
    assert_has(&answers[3], "say in `query`");
}

#[test]
fn without_an_embedding_model_the_tool_is_not_offered() {
    let world = World::new();
    let (answers, _) = world.run_tool_calls(vec![search("anything")]);
    assert!(!is_tool_offered(&world));
    assert_has(&answers[0], "not available");
}

#[test]
fn a_run_is_verified_although_the_server_fails() {
    let mut world = World::new();
    let embedder = FakeEmbedder::start(&mut world);
    embedder.fail_when(|_| error(404, "no such model"));

    let result = world.run_local(good_fix());

    result.assert_status("verified", 0);
    assert_has(&result.stderr, "Going on without semantic search");
}

/// Gives the chat model a price of nothing, and each text that is embedded one of a cent.
fn set_prices(world: &World) {
    let price = 0.01 * 1e6 / TOKENS_PER_TEXT as f64;
    let settings = format!(
        "[models]\n'local/fake' = {{ input = 0, output = 0 }}\n'local/topics' = {{ input = {price} }}"
    );
    world.write_file("patchproof-home/config.toml", settings);
}

#[test]
fn the_map_and_the_tool_count_in_the_runs_cost() {
    let mut world = shop(&[]);
    let embedder = FakeEmbedder::start(&mut world);
    set_prices(&world);

    let (_, result) = world.run_tool_calls(vec![search("the weather")]);

    // These are the issue's title, its whole text, six passages and the model's query.
    assert_eq!(embedder.state().batches.concat().len(), 9);
    let cost = result.json["usage"]["cost_usd"].as_f64().unwrap();
    assert!((cost - 0.09).abs() < 1e-9, "{cost}");
}

#[test]
fn embedding_leaves_most_of_the_budget_for_the_work() {
    let mut world = shop(&[]);
    add_modules(&world, 60);
    let embedder = FakeEmbedder::start(&mut world);
    set_prices(&world);

    let result = world.dry_run_local(vec![plan(&["Fix it"])]);

    result.assert_status("planned", 0);
    assert_has(&result.stderr, "would cost too much of the budget");
    // A quarter of 5 USD pays for 125 texts.
    let passage_count = embedder.take_passages().len();
    assert!((100..=125).contains(&passage_count), "{passage_count}");
}

#[test]
fn attempts_share_the_part_of_the_budget_that_embedding_may_use() {
    let mut world = shop(&[]);
    add_modules(&world, 60);
    let embedder = FakeEmbedder::start(&mut world);
    set_prices(&world);
    let mut command = world.local_command(Vec::new());
    world.model.answer_with(|_| decline("No."));

    let result = world.check_output(command.args(["--attempts", "3"]).output().unwrap());

    let cost = result.json["usage"]["cost_usd"].as_f64().unwrap();
    let text_count = embedder.state().batches.concat().len();
    assert!((cost - 0.01 * text_count as f64).abs() < 1e-9, "{cost}");
    assert!((30..=125).contains(&text_count), "{text_count}");
}

#[test]
fn an_embedding_model_of_unknown_price_does_not_hide_what_the_replies_cost() {
    let mut world = shop(&[]);
    let _embedder = FakeEmbedder::start(&mut world);
    world.set_variable("EMBEDDING_MODEL", "openai/unlisted");
    let settings = "models.'local/fake' = { input = 1, output = 1 }";
    world.write_file("patchproof-home/config.toml", settings);

    let result = world.dry_run_local(vec![plan(&["Fix it"])]);

    assert_has(&result.stderr, "The price of openai/unlisted is unknown");
    let usage = &result.json["usage"];
    assert!(usage["cost_usd"].is_null());
    assert!(
        usage["estimated_cost_usd"].as_f64().unwrap() > 0.0,
        "{usage}"
    );
}
