//! The context extractor for Ruby. It outlines source files and reports facts about the project.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const TAGS_QUERY: &str = include_str!("tags.scm");

const SIGNS: Signs = Signs {
    manifests: "{Gemfile,*.gemspec}",
    frameworks: &[
        ("rails", "Rails"),
        ("sinatra", "Sinatra"),
        ("sidekiq", "Sidekiq"),
        ("rspec", "RSpec"),
        ("minitest", "minitest"),
        ("test-unit", "test-unit"),
    ],
    entry_points: &["lib/*.rb", "exe/*", "config.ru", "config/routes.rb"],
    conventions: &[
        (".rubocop.yml", "", "checked by RuboCop"),
        (
            "lib/*.rb",
            "frozen_string_literal: true",
            "frozen string literals",
        ),
    ],
    versions: &[
        "spec.required_ruby_version",
        "s.required_ruby_version",
        "gem.required_ruby_version",
        "ruby ",
    ],
};

struct Ruby;
patchproof_sdk::export_extractor!(Ruby);

impl Guest for Ruby {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources
            .iter()
            .map(|source| tags::outline("ruby", &source.text, TAGS_QUERY, import_paths))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Returns the path in a call of `require`, `require_relative` or `autoload`.
fn import_paths(call: &str) -> Vec<String> {
    let Some(first_string) = call.split(['"', '\'']).nth(1) else {
        return Vec::new();
    };
    let path = first_string.trim_end_matches(".rb");
    if call.starts_with("require_relative") {
        vec![format!("./{path}")]
    } else {
        vec![path.to_owned()]
    }
}
