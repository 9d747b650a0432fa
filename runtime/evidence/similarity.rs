//! Measures how alike two texts are, word by word.

/// Splits `text` into its identifiers and numbers, and drops everything between them.
pub fn words(text: &str) -> Vec<&str> {
    text.split(|character: char| !character.is_alphanumeric() && character != '_')
        .filter(|word| !word.is_empty())
        .collect()
}

/// Returns the share of all words that a shortest diff of `old` and `new` leaves alone, from 0 to
/// 1. Returns `None` as soon as it is clear that the share is below `min_similarity`.
///
/// This is Myers' diff algorithm, which allows one more edit in each round until the edits suffice.
/// An edit inserts or deletes one word.
pub(super) fn similarity_if_at_least(
    min_similarity: f32,
    old: &[&str],
    new: &[&str],
) -> Option<f32> {
    let total_words = old.len() + new.len();
    if total_words == 0 {
        return Some(1.0);
    }

    // `previous_round[i]` is how many words can be matched if `i` of the edits are insertions.
    let mut previous_round: Vec<usize> = Vec::new();
    for edits in 0..=total_words {
        let similarity = (total_words - edits) as f32 / total_words as f32;
        if similarity < min_similarity {
            break;
        }

        let mut round = Vec::with_capacity(edits + 1);
        for insertions in 0..=edits {
            let deletions = edits - insertions;

            // The latest edit is a deletion or an insertion, whichever has got further.
            let if_deletion = previous_round.get(insertions).copied();
            let if_insertion = insertions.checked_sub(1).map(|fewer| previous_round[fewer]);
            let mut matches = if_deletion.max(if_insertion).unwrap_or(0);

            while let Some(old_word) = old.get(matches + deletions)
                && new.get(matches + insertions) == Some(old_word)
            {
                matches += 1;
            }
            if matches + deletions >= old.len() && matches + insertions >= new.len() {
                return Some(similarity);
            }
            round.push(matches);
        }
        previous_round = round;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn similarity_is_the_share_of_words_that_a_diff_leaves_alone() {
        let cases = [
            ("", "", 0.0, Some(1.0)),
            ("a(b, c_1)", "a b c_1", 0.0, Some(1.0)),
            ("a b", "", 0.0, Some(0.0)),
            ("a b", "c d", 0.0, Some(0.0)),
            ("a b c d", "a x c d", 0.0, Some(0.75)),
            ("a b c", "x a b c y", 0.0, Some(0.75)),
            ("a b c d", "d c b a", 0.0, Some(0.25)),
            ("a a b a", "b a a a", 0.0, Some(0.75)),
            ("a b c d e f g h i j", "a b c d e f g x y z", 0.7, Some(0.7)),
            ("a b c d e f g h i j", "a b c d e f w x y z", 0.7, None),
        ];
        for (old, new, min_similarity, expected) in cases {
            let actual = similarity_if_at_least(min_similarity, &words(old), &words(new));
            assert_eq!(actual, expected, "{old:?} and {new:?}");
        }
    }
}
