//! Reads which Ruby a project asks for.

use patchproof_sdk::recipes::SourceKind;

use crate::range::{self, Notation};
use crate::reader::Versions;
use crate::search::{Language, Search};
use crate::{files, version};

pub const LANGUAGE: Language = Language {
    name: "ruby",
    toolchain: "ruby",
    tool_names: &["ruby"],
    read_version,
    version_files: &[(".ruby-version", |text| {
        files::read_lines(text, read_version)
    })],
    read_manifests,
};

const OTHER_IMPLEMENTATIONS: [&str; 2] = ["jruby", "truffleruby"];
/// A Gemfile that takes its version from one of these adds nothing to the version files.
const KNOWN_SOURCES: [&str; 4] = [
    ".ruby-version",
    ".tool-versions",
    "mise.toml",
    "RUBY_VERSION",
];

fn read_manifests(search: &mut Search) {
    search.read_upwards(
        SourceKind::Manifest,
        &[
            ("Gemfile", read_gemfile),
            ("gems.rb", read_gemfile),
            ("*.gemspec", read_gemspec),
        ],
    );
}

fn read_version(word: &str) -> Versions {
    if word == "system" {
        Vec::new()
    } else if OTHER_IMPLEMENTATIONS.iter().any(|it| word.starts_with(it)) {
        version::name(word)
    } else {
        version::pin(word.trim_start_matches("ruby-"))
    }
}

fn read_gemfile(text: &str) -> Versions {
    let arguments = files::lines(text).find_map(|line| {
        let rest = line.strip_prefix("ruby")?;
        let is_assignment = rest.trim_start().starts_with('=');
        (rest.starts_with([' ', '\t', '(', '"', '\'']) && !is_assignment).then_some(rest)
    });
    match arguments {
        Some(code) if !KNOWN_SOURCES.iter().any(|it| code.contains(it)) => read_requirement(code),
        _ => Vec::new(),
    }
}

fn read_gemspec(text: &str) -> Versions {
    let value = files::lines(text).find_map(|line| {
        let (_, rest) = line.split_once(".required_ruby_version")?;
        rest.trim_start().strip_prefix('=')
    });
    value.map(read_requirement).unwrap_or_default()
}

/// Reads the strings with which `code` starts, as in `"~> 3.1", ">= 3.1.2", engine: "jruby"`.
fn read_requirement(code: &str) -> Versions {
    let code = code
        .replace("Gem::Requirement.new", "")
        .replace(".freeze", "");
    let is_punctuation = |between: &&str| between.chars().all(|c| " \t([,".contains(c));
    let gaps = code.split(['"', '\'']).step_by(2);
    let leading_count = gaps.take_while(is_punctuation).count();

    let ranges: Vec<&str> = files::string_literals(&code).take(leading_count).collect();
    if ranges.is_empty() {
        return version::computed();
    }
    range::convert(&ranges.join(", "), Notation::Python)
}

#[cfg(test)]
mod tests {
    use crate::tests::check;

    #[test]
    fn the_version_file_pins_and_the_manifests_give_ranges() {
        let gemspec = "s.required_ruby_version = Gem::Requirement.new(['>= 2.7'.freeze, '< 4'])";
        check(&[
            (".ruby-version", "ruby-3.2.2@shop", "3.2.2"),
            (".ruby-version", "2.7.2p137", "2.7.2"),
            (".ruby-version", "jruby-9.4.8.0", "jruby-9.4.8.0"),
            (
                "Gemfile",
                "ruby_gems = 1\n# ruby '2'\nruby \"3.2.2\"",
                "3.2.2",
            ),
            (
                "Gemfile",
                "ruby '~> 3.1', '>= 3.1.2', engine: 'ruby'",
                ">=3.1.2, <4",
            ),
            ("Gemfile", "ruby file: '.ruby-version'", ""),
            (
                "Gemfile",
                "ruby ENV['WANTED']",
                "the file computes the version",
            ),
            ("shop.gemspec", gemspec, ">=2.7, <4"),
        ]);
    }
}
