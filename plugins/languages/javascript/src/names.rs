//! Guesses the purpose of a script, a program or a file from the words in its name.

use crate::shell::is_among;

pub const TEST_WORDS: &str = "e2e integration smoke spec specs test tests unit";
/// A name with one of these words belongs to something that checks the code without running it.
const CHECK_WORDS: &str = "attw aud audit biome cspell dprint flow fmt format formatter jscs jshint \
    knip noEmit prettier publint semistandard standard xo";
/// A name with one of these words belongs to something that prepares for tests, or follows them.
const CHORE_WORDS: &str = "clean cleanup codecov coveralls fixture fixtures prepare setup teardown";
/// These words name such a chore too, but among tests they may say what is being tested.
const CHORE_OR_SUBJECT_WORDS: &str = "build bundle compile copy download fetch gen generate install \
    report serve server update";

fn words_of(name: &str) -> impl Iterator<Item = &str> {
    name.split([':', '-', '_', '.', '/'])
}

/// Tells whether a word of `name` is in a list whose items are separated by spaces.
pub fn has_word(name: &str, list: &str) -> bool {
    words_of(name).any(|word| is_among(list, word))
}

pub fn starts_with_test_word(name: &str) -> bool {
    is_among(TEST_WORDS, words_of(name).next().unwrap_or_default())
}

pub fn is_linter(name: &str) -> bool {
    words_of(name).any(|word| word.ends_with("lint"))
}

/// Tells whether `name` is that of a linter or a formatter, or of a script or a file that runs one.
pub fn is_check(name: &str) -> bool {
    is_linter(name) || has_word(name, CHECK_WORDS)
}

pub fn is_check_or_chore(name: &str) -> bool {
    is_check(name) || has_word(name, CHORE_WORDS) || has_word(name, CHORE_OR_SUBJECT_WORDS)
}

/// Tells whether `name` means a check or a chore even among tests. `setup.js` does, and
/// `server.js` does not.
pub fn is_never_a_test(name: &str) -> bool {
    is_linter(name) || has_word(name, CHORE_WORDS)
}
