//! Makes the output of a program that prints in colour readable as plain text.

/// Removes colours and other terminal control codes from `text`.
pub fn uncoloured(text: &str) -> String {
    // A control code starts with `ESC [` and ends with the first letter.
    let mut parts = text.split("\u{1b}[");
    let mut plain_text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let code_and_rest = part.split_once(|c: char| c.is_ascii_alphabetic());
        plain_text += code_and_rest.map_or(part, |(_code, rest)| rest);
    }
    plain_text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_that_is_no_colour_takes_no_text_with_it() {
        assert_eq!(uncoloured("\u{1b}[2Kthe \u{1b}[1;31msum"), "the sum");
    }
}
