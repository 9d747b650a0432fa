//! Reads the arguments that the user or CI gives for `cargo test`, and builds commands from them.

use patchproof_sdk::repo;
use patchproof_sdk::script::quote_all;

/// Each of these flags takes a value, which may be the next word.
const VALUE_FLAGS: &[&str] = &[
    "--bench",
    "--bin",
    "--color",
    "--example",
    "--exclude",
    "--features",
    "--format",
    "--manifest-path",
    "--message-format",
    "--package",
    "--skip",
    "--test",
    "--test-threads",
];
const SHORT_FLAGS: &[(&str, &str)] = &[("-p", "--package"), ("-F", "--features")];
/// These flags change the output that the runner reads, or it gives them itself.
const UNWANTED_FLAGS: &[&str] = &[
    "--color",
    "--format",
    "--message-format",
    "--no-capture",
    "--no-fail-fast",
    "--no-run",
    "--nocapture",
    "--quiet",
    "--report-time",
    "--show-output",
    "--verbose",
    "-q",
    "-v",
    "-vv",
];
/// Each of these flags chooses some of the targets that have tests.
const NARROW_TARGET_FLAGS: &[&str] = &[
    "--bench",
    "--benches",
    "--bin",
    "--bins",
    "--doc",
    "--example",
    "--examples",
    "--lib",
    "--test",
];
/// Each of these flags chooses all of the targets that have tests, and no doctests.
const WIDE_TARGET_FLAGS: &[&str] = &["--all-targets", "--tests"];
const PACKAGE_FLAGS: &[&str] = &["--all", "--manifest-path", "--package", "--workspace"];

/// The arguments of `cargo test`. A flag from [`VALUE_FLAGS`] is one word, as in `--package=calc`.
#[derive(Clone)]
pub struct Arguments {
    /// These are for Cargo, apart from those that choose targets.
    pub cargo: Vec<String>,
    pub targets: Vec<String>,
    /// These followed `--`, and are for the test programs.
    pub libtest: Vec<String>,
}

impl Arguments {
    pub fn parse(words: &[String]) -> Self {
        let mut parts = words.splitn(2, |word| word == "--");
        let (targets, cargo) = normalise(parts.next().unwrap_or_default())
            .into_iter()
            .partition(|word| {
                is_among(NARROW_TARGET_FLAGS, word) || is_among(WIDE_TARGET_FLAGS, word)
            });
        Self {
            cargo,
            targets,
            libtest: normalise(parts.next().unwrap_or_default()),
        }
    }

    /// Returns the words that [`Self::parse`] would read as these arguments.
    pub fn into_words(self) -> Vec<String> {
        let mut words = [self.cargo, self.targets].concat();
        if !self.libtest.is_empty() {
            words.push("--".into());
            words.extend(self.libtest);
        }
        words
    }

    /// Tells whether Cargo gets any of `flags`, apart from those that choose targets.
    pub fn has_any(&self, flags: &[&str]) -> bool {
        self.cargo.iter().any(|word| is_among(flags, word))
    }

    /// Returns each value that Cargo gets for `flag`.
    pub fn values(&self, flag: &str) -> Vec<&str> {
        let words = self.cargo.iter();
        words
            .filter_map(|word| word.strip_prefix(flag)?.strip_prefix('='))
            .collect()
    }

    /// Tells whether the arguments leave out some targets that have tests.
    pub fn has_few_targets(&self) -> bool {
        let is_wide = |word: &String| is_among(WIDE_TARGET_FLAGS, word);
        !self.targets.is_empty() && !self.targets.iter().any(is_wide)
    }

    pub fn has_only_doctests(&self) -> bool {
        self.targets == ["--doc"]
    }

    /// Returns the start of every command. It has `--workspace` unless the arguments or the
    /// manifest at `root` already say which packages to test.
    pub fn cargo_test(&self, root: &str) -> String {
        let manifest = repo::text(root, "Cargo.toml").unwrap_or_default();
        let has_default_members = manifest
            .lines()
            .any(|line| line.trim_start().starts_with("default-members"));
        // Cargo accepts `--exclude` only beside `--workspace`.
        let wants_workspace = !has_default_members || self.has_any(&["--exclude"]);

        let scope = if wants_workspace && !self.has_any(PACKAGE_FLAGS) {
            "--workspace"
        } else {
            ""
        };
        format!("cargo test {scope} {}", quote_all(&self.cargo))
    }

    /// Returns the flags that choose the targets for `--no-run`, which Cargo refuses with `--doc`.
    pub fn targets_to_build(&self) -> String {
        if self.has_only_doctests() {
            return "--lib".into();
        }
        quote_all(&self.targets)
    }

    /// Returns a line that builds the tests ahead of time. It never fails, because the test command
    /// builds too, and reports any error.
    pub fn early_build(&self, root: &str) -> String {
        let cargo_test = self.cargo_test(root);
        let targets = self.targets_to_build();
        format!("{cargo_test} {targets} --no-run --quiet || true")
    }
}

/// Tells whether `word` is one of `flags`, with or without a value.
pub fn is_among(flags: &[&str], word: &str) -> bool {
    flags.contains(&word.split('=').next().unwrap_or(word))
}

/// Joins flags with their values, spells short flags out and drops the unwanted ones.
fn normalise(words: &[String]) -> Vec<String> {
    let mut normal_words = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        let mut word = spell_out(word);
        if VALUE_FLAGS.contains(&word.as_str())
            && let Some(value) = words.next()
        {
            word = format!("{word}={value}");
        }
        if !is_among(UNWANTED_FLAGS, &word) {
            normal_words.push(word);
        }
    }
    normal_words
}

fn spell_out(word: &str) -> String {
    for (short_flag, long_flag) in SHORT_FLAGS {
        match word.strip_prefix(short_flag) {
            Some("") => return (*long_flag).to_owned(),
            Some(value) => return format!("{long_flag}={}", value.trim_start_matches('=')),
            None => {}
        }
    }
    word.to_owned()
}

#[cfg(test)]
pub mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    pub fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(String::from).collect()
    }

    fn early_build(line: &str) -> String {
        let command = Arguments::parse(&words(line)).early_build("");
        words(&command.replace('\'', "")).join(" ")
    }

    #[test]
    fn arguments_from_ci_give_a_build_that_cargo_accepts() {
        for (line, expected) in [
            ("", "--workspace"),
            ("--all -v --no-fail-fast --color always", "--all"),
            (
                "-p a -pb -F x --release",
                "--package=a --package=b --features=x --release",
            ),
            (
                "--lib --exclude a -- --skip b",
                "--workspace --exclude=a --lib",
            ),
            ("--doc --all-features", "--workspace --all-features --lib"),
        ] {
            let expected = format!("cargo test {expected} --no-run --quiet || true");
            assert_eq!(early_build(line), expected);
        }
    }

    #[test]
    fn default_members_are_the_scope_unless_one_is_excluded() {
        repository(&[("Cargo.toml", "[workspace]\ndefault-members = ['a']")]);

        assert!(!early_build("").contains("--workspace"));
        assert!(early_build("--exclude b").contains("--workspace"));
    }

    #[test]
    fn the_arguments_of_the_test_programs_stay_apart() {
        let arguments = Arguments::parse(&words("--test t -- --nocapture --skip -q --ignored"));

        assert_eq!(
            arguments.into_words(),
            words("--test=t -- --skip=-q --ignored")
        );
    }
}
