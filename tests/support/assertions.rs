//! Assertions about text, which print the whole text when they fail.

/// Asserts that `text` contains `part`.
#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Asserts that `text` contains every one of `parts`, in any order.
#[track_caller]
pub fn assert_has_all(text: &str, parts: &[&str]) {
    for part in parts {
        assert_has(text, part);
    }
}

/// Asserts that there are as many texts as parts, and that each text contains the part at the same
/// position.
#[track_caller]
pub fn assert_each_has(texts: &[String], parts: &[&str]) {
    assert_eq!(texts.len(), parts.len(), "{texts:#?}");
    for (text, part) in texts.iter().zip(parts) {
        assert_has(text, part);
    }
}

/// Asserts that `text` does not contain `part`.
#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
