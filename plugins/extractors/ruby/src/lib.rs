//! The context extractor for Ruby.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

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
            .map(|source| tags::outline("ruby", &source.text, include_str!("tags.scm"), imported))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

fn imported(call: &str) -> Vec<String> {
    let folder = if call.starts_with("require_relative") {
        "./"
    } else {
        ""
    };
    let path = call.split(['"', '\'']).nth(1);
    path.map(|path| format!("{folder}{}", path.trim_end_matches(".rb")))
        .into_iter()
        .collect()
}
