//! Reads the sides of a changed file as text.

use std::borrow::Cow;

use crate::runner::Change;

/// Returns the text of one side of a change, such as `&change.base`. It is empty if the file does
/// not exist on that side. Invalid UTF-8 becomes the replacement character.
pub fn text_of(side: &Option<Vec<u8>>) -> Cow<'_, str> {
    String::from_utf8_lossy(side.as_deref().unwrap_or_default())
}

/// Returns the text of a changed file on the base, or its new text if the patch adds it.
pub fn earliest_text(change: &Change) -> Cow<'_, str> {
    match change.base {
        Some(_) => text_of(&change.base),
        None => text_of(&change.patched),
    }
}
