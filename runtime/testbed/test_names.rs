//! Finds the cases that a data set means by a test name, which it may spell as another runner does.

use std::collections::HashSet;

use crate::evidence::words;

/// Returns, for each of `names`, those of `ids` that it stands for. The list is empty for a name
/// that matches nothing.
pub(super) fn match_test_names<'a>(names: &[String], ids: &[&'a str]) -> Vec<Vec<&'a str>> {
    let ids_with_words: Vec<(&str, HashSet<&str>)> = ids
        .iter()
        .map(|&id| (id, HashSet::from_iter(words(id))))
        .collect();

    let mut matches = Vec::new();
    for name in names {
        let mut matching_ids = match_by_text(name, ids);
        if matching_ids.is_empty() {
            matching_ids = match_by_words(name, &ids_with_words);
        }
        matches.push(matching_ids);
    }
    matches
}

/// Returns the id that equals `name`, or the ids that complete it if it was cut short.
fn match_by_text<'a>(name: &str, ids: &[&'a str]) -> Vec<&'a str> {
    if let Some(&equal_id) = ids.iter().find(|&&id| id == name) {
        return vec![equal_id];
    }

    // Data sets cut a name off at the first space in its parameters.
    let is_cut_short = name.contains('[') && !name.ends_with(']');
    if !is_cut_short {
        return Vec::new();
    }
    let ids = ids.iter().copied();
    ids.filter(|id| id.starts_with(name)).collect()
}

/// Returns the ids that have all the words of `name` and the fewest other words.
fn match_by_words<'a>(name: &str, ids_with_words: &[(&'a str, HashSet<&str>)]) -> Vec<&'a str> {
    let name_words: HashSet<&str> = HashSet::from_iter(words(name));
    if name_words.is_empty() {
        return Vec::new();
    }

    let candidates: Vec<_> = ids_with_words
        .iter()
        .filter(|(_, id_words)| name_words.is_subset(id_words))
        .collect();
    let min_word_count = candidates.iter().map(|(_, id_words)| id_words.len()).min();
    candidates
        .into_iter()
        .filter(|(_, id_words)| Some(id_words.len()) == min_word_count)
        .map(|(id, _)| *id)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_in_another_spelling_finds_its_test_and_no_neighbour() {
        let ids = [
            "t/a.x::Sum::test_add",
            "t/a.x::Sum::test_add_more",
            "t/a.x::test_cut[a b]",
            "t/b.x::Set is sorted twice",
            "t/b.x::Set is sorted",
            "t/a.x::test_cut[a b c]",
        ];
        let cases = [
            ("test_add (t.a.Sum)", vec![ids[0]]),
            ("t/a.x::test_cut[a", vec![ids[2], ids[5]]),
            ("Set > is sorted", vec![ids[4]]),
            ("test_gone", vec![]),
            ("!", vec![]),
        ];
        let (names, expected): (Vec<String>, Vec<_>) = cases
            .into_iter()
            .map(|(name, matching_ids)| (name.to_owned(), matching_ids))
            .unzip();
        assert_eq!(match_test_names(&names, &ids), expected);
    }
}
