//! Finds the tests that a patch moves or renames, by comparing the removed tests with the added.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use super::patch::PatchFacts;
use super::similarity::{similarity_if_at_least, words};
use super::suite::TestKey;

/// An added test counts as a removed test under a new name if they share this much of their words.
const MIN_RENAME_SIMILARITY: f32 = 0.7;
/// A removed test is compared with at most this many added ones, which keeps the time linear.
const MAX_COMPARISONS: usize = 50;

/// A test and its source.
type Source<'a> = (TestKey<'a>, &'a str);

/// The tests that a patch removes from some files, and those that it adds to them.
pub(super) struct ChangedTests<'a> {
    removed: Vec<Source<'a>>,
    added: Vec<Source<'a>>,
}

impl<'a> ChangedTests<'a> {
    pub fn new(patch: &'a PatchFacts, files: &'a BTreeSet<String>) -> Self {
        let mut removed = Vec::new();
        let mut added = Vec::new();
        for path in files {
            let Some(file) = patch.test_files.get(path) else {
                continue;
            };
            for (name, source) in &file.base_sources {
                if file.removes(name) {
                    removed.push(((path.as_str(), name.as_str()), source.as_str()));
                }
            }
            for (name, source) in &file.patched_sources {
                if file.adds(name) {
                    added.push(((path.as_str(), name.as_str()), source.as_str()));
                }
            }
        }
        Self { removed, added }
    }

    /// Maps each added test to the removed test that has the same source, apart from its name and
    /// its formatting.
    pub fn origins(&self) -> HashMap<TestKey<'a>, TestKey<'a>> {
        let mut origins = HashMap::new();
        let mut taken = HashSet::new();

        // Several tests may have the same body, so those that keep their name are paired first.
        for must_keep_name in [true, false] {
            let key = |((_, name), source): Source<'a>| {
                let kept_name = must_keep_name.then_some(name);
                (kept_name, without_name(source, name))
            };

            let mut removed_by_key: HashMap<_, VecDeque<TestKey>> = HashMap::new();
            for &(test, source) in &self.removed {
                if !taken.contains(&test) {
                    let tests = removed_by_key.entry(key((test, source))).or_default();
                    tests.push_back(test);
                }
            }
            for &(test, source) in &self.added {
                if !origins.contains_key(&test)
                    && let Some(tests) = removed_by_key.get_mut(&key((test, source)))
                    && let Some(origin) = tests.pop_front()
                {
                    origins.insert(test, origin);
                    taken.insert(origin);
                }
            }
        }
        origins
    }

    /// Maps each of the `wanted` removed tests to the added test that is most like it, if one is
    /// similar enough to be that test under a new name. No added test succeeds two.
    pub fn successors(&self, wanted: &HashSet<TestKey>) -> HashMap<TestKey<'a>, TestKey<'a>> {
        let mut index = WordIndex::new(&self.added);
        let mut successors = HashMap::new();
        for &(test, source) in &self.removed {
            if wanted.contains(&test)
                && let Some(position) = index.take_most_similar(&words(source))
            {
                let (successor, _) = self.added[position];
                successors.insert(test, successor);
            }
        }
        successors
    }
}

/// Returns `source` without the test's own name, and without what a formatter may change.
fn without_name(source: &str, name: &str) -> String {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';

    // A name may begin with those of the groups around the test, which its source does not hold.
    let source_words = words(source);
    let name_words = words(name);
    let own_name_range = (0..name_words.len()).find_map(|skipped| {
        let own_name = &name_words[skipped..];
        let mut windows = source_words.windows(own_name.len());
        let start = windows.position(|window| window == own_name)?;
        Some(start..start + own_name.len())
    });
    let own_name_range = own_name_range.unwrap_or_default();

    let mut rest = String::new();
    let mut word_index = 0;
    for piece in source.split_inclusive(is_separator) {
        let (word, separator) = piece.split_at(piece.trim_end_matches(is_separator).len());
        if !own_name_range.contains(&word_index) {
            rest.push_str(word);
        }
        word_index += usize::from(!word.is_empty());
        match separator.trim() {
            ";" => {}
            "'" => rest.push('"'),
            closer @ (")" | "]" | "}") => {
                rest.truncate(rest.trim_end_matches(',').len());
                rest.push_str(closer);
            }
            symbol => rest.push_str(symbol),
        }
    }
    rest
}

/// The added tests that no removed test has taken yet, indexed by their words.
struct WordIndex<'a> {
    words_by_position: Vec<Vec<&'a str>>,
    positions_by_word: HashMap<&'a str, BTreeSet<usize>>,
}

impl<'a> WordIndex<'a> {
    fn new(tests: &[Source<'a>]) -> Self {
        let words_by_position: Vec<_> = tests.iter().map(|(_, source)| words(source)).collect();
        let mut positions_by_word: HashMap<&str, BTreeSet<usize>> = HashMap::new();
        for (position, test_words) in words_by_position.iter().enumerate() {
            for &word in test_words {
                positions_by_word.entry(word).or_default().insert(position);
            }
        }
        Self {
            words_by_position,
            positions_by_word,
        }
    }

    /// Removes the test that is most like `old_words` from the index, and returns its position.
    fn take_most_similar(&mut self, old_words: &[&str]) -> Option<usize> {
        let mut best_position = None;
        let mut similarity_to_match = MIN_RENAME_SIMILARITY;
        for position in self.candidates(old_words) {
            let new_words = &self.words_by_position[position];
            if let Some(similarity) =
                similarity_if_at_least(similarity_to_match, old_words, new_words)
                && (best_position.is_none() || similarity > similarity_to_match)
            {
                best_position = Some(position);
                similarity_to_match = similarity;
            }
        }

        let position = best_position?;
        for word in &self.words_by_position[position] {
            self.positions_by_word.get_mut(word)?.remove(&position);
        }
        Some(position)
    }

    /// Returns the tests that share the rarest of `old_words`, since those say the most.
    fn candidates(&self, old_words: &[&str]) -> Vec<usize> {
        let distinct_words: BTreeSet<&str> = old_words.iter().copied().collect();
        let mut lists: Vec<&BTreeSet<usize>> = distinct_words
            .into_iter()
            .filter_map(|word| self.positions_by_word.get(word))
            .collect();
        lists.sort_by_key(|positions| positions.len());

        let mut seen = HashSet::new();
        let positions = lists.into_iter().flatten().copied();
        positions
            .filter(|position| seen.insert(*position))
            .take(MAX_COMPARISONS)
            .collect()
    }
}
