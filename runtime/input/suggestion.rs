//! Finding the name that a user meant to type, for "did you mean" messages.

const MAX_EDITS: usize = 2;
/// Short names allow fewer edits, since otherwise any short word would resemble them.
const MIN_NAME_BYTES_PER_EDIT: usize = 3;

/// Returns the one of `names` that `word` most likely misspells, if any is close enough.
///
/// Letter case and the difference between `-` and `_` do not count as edits.
pub fn closest_name<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = normalize(word);
    let (_, closest) = names
        .into_iter()
        .map(|name| (strsim::damerau_levenshtein(&word, &normalize(name)), name))
        .filter(|(edits, name)| is_plausible_typo(*edits, name))
        .min()?;
    Some(closest)
}

fn normalize(name: &str) -> String {
    name.to_lowercase().replace('-', "_")
}

fn is_plausible_typo(edits: usize, name: &str) -> bool {
    edits <= MAX_EDITS && edits * MIN_NAME_BYTES_PER_EDIT <= name.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_close_name_is_suggested() {
        let names = ["max_retries", "runner", "sign_off", "landlock", "id"];
        for (word, expected) in [
            ("max_retrys", Some("max_retries")),
            ("Runner", Some("runner")),
            ("signoff", Some("sign_off")),
            ("landlok", Some("landlock")),
            ("retries", None),
            ("if", None),
        ] {
            assert_eq!(closest_name(word, names), expected, "{word}");
        }
    }
}
