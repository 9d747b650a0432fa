//! Makes the answer to `mutations.literals` from a tree-sitter query.
//!
//! | Capture | Meaning |
//! |---|---|
//! | `@text`, `@number` | It is a literal. |
//! | `@collection` | It is a list, tuple or set, and a literal if all of its items are. |
//! | `@compared` | It is one side of a test for equality, a pattern, or a list that is searched. |
//! | `@skip` | No literal in it counts as compared. |

use std::ops::Range;

use crate::captures::{self, contains};
use crate::mutations_bindings::exports::patchproof::skill::mutations::{
    Literal, LiteralKind, Span,
};

/// These words may stand among literals without making the whole any less of a constant.
const CONSTANT_WORDS: &str = "_ case new true false nil null None True False of asList set \
    frozenset tuple list vec string int byte rune float64 int64 to_string to_owned into from date \
    datetime";

/// Returns the literals of `text`, in the order in which they start.
pub fn find(grammar: &str, text: &str, query: &str) -> Result<Vec<Literal>, String> {
    let matches = captures::find(grammar, text, query)?;

    let mut literals = Vec::new();
    for range in captures::ranges(&matches, "text") {
        let value = text_value(text.get(range.clone()).unwrap_or_default());
        literals.push(literal(&range, LiteralKind::Text, value));
    }
    for range in captures::ranges(&matches, "number") {
        let range = with_sign(text, range);
        let value = number_value(text.get(range.clone()).unwrap_or_default());
        literals.push(literal(&range, LiteralKind::Number, value));
    }
    literals.sort_by_key(|literal| literal.span.start);
    let ranges: Vec<_> = literals.iter().map(range_of).collect();

    // These are the indices of the literals in a range, if it holds nothing that varies.
    let constant_items = |range: &Range<usize>| {
        let first = ranges.partition_point(|item| item.start < range.start);
        let end = ranges.partition_point(|item| item.start < range.end);
        let rest = captures::text_without(text, range, &ranges[first..end]);
        is_constant(&rest).then_some(first..end)
    };

    let skipped = captures::ranges(&matches, "skip");
    for range in captures::ranges(&matches, "compared") {
        if !skipped.iter().any(|skip| contains(skip, &range)) {
            for index in constant_items(&range).unwrap_or_default() {
                literals[index].is_compared = true;
            }
        }
    }
    for range in captures::ranges(&matches, "collection") {
        if let Some(indices) = constant_items(&range).filter(|indices| indices.len() > 1) {
            let items = &literals[indices];
            let values: Vec<&str> = items.iter().map(|item| item.value.as_str()).collect();
            let collection = Literal {
                is_compared: items.iter().all(|item| item.is_compared),
                ..literal(&range, LiteralKind::Collection, values.join(", "))
            };
            literals.push(collection);
        }
    }
    literals.sort_by_key(|literal| literal.span.start);
    Ok(literals)
}

fn literal(range: &Range<usize>, kind: LiteralKind, value: String) -> Literal {
    Literal {
        span: Span {
            start: range.start as u32,
            end: range.end as u32,
        },
        kind,
        value,
        is_compared: false,
    }
}

fn range_of(literal: &Literal) -> Range<usize> {
    literal.span.start as usize..literal.span.end as usize
}

/// Returns whether an expression is constant, given what is left of it without its literals. That
/// holds for `Some("a")` and `Set.of(3, 4)`, and not for `row["a"]`, `n + 3` or the range `3..=9`.
fn is_constant(rest: &str) -> bool {
    let is_word_character = |c: char| c.is_alphanumeric() || c == '_';
    if rest.contains("..") {
        return false;
    }

    let mut rest = rest;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || "()[]{},.:|&!".contains(c));
        if rest.is_empty() {
            return true;
        }
        let length = rest.find(|c| !is_word_character(c)).unwrap_or(rest.len());
        let (word, after_word) = rest.split_at(length);
        let is_constructor = word.starts_with(char::is_uppercase)
            && word.contains(char::is_lowercase)
            && after_word.starts_with(['(', '.', ':']);
        if !is_constructor && !CONSTANT_WORDS.split_whitespace().any(|known| known == word) {
            return false;
        }
        rest = after_word;
    }
}

/// Adds a minus sign to a number, unless that subtracts it from something.
fn with_sign(text: &str, number: Range<usize>) -> Range<usize> {
    let before = text.get(..number.start).unwrap_or_default();
    match before.strip_suffix('-') {
        Some(rest) if !rest.ends_with(|c: char| c.is_alphanumeric() || "_)]".contains(c)) => {
            rest.len()..number.end
        }
        _ => number,
    }
}

/// Removes the prefix and the quotes of a string, and reads its commonest escapes.
fn text_value(written: &str) -> String {
    let quoted = written
        .trim_start_matches(char::is_alphabetic)
        .trim_matches('#');
    let unquote = |quote: &&str| quoted.strip_prefix(*quote)?.strip_suffix(*quote);
    let quotes = ["\"\"\"", "'''", "\"", "'", "`"];
    let contents = quotes.iter().find_map(unquote).unwrap_or(quoted);
    if written.starts_with(['r', 'R', '`']) {
        return contents.to_owned();
    }

    let mut value = String::new();
    let mut characters = contents.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            value.push(character);
            continue;
        }
        match characters.next() {
            Some('n') => value.push('\n'),
            Some('r') => value.push('\r'),
            Some('t') => value.push('\t'),
            Some('0') => value.push('\0'),
            Some(escaped @ ('\\' | '"' | '\'')) => value.push(escaped),
            other => value.extend([Some('\\'), other].into_iter().flatten()),
        }
    }
    value
}

fn number_value(written: &str) -> String {
    let written = written.replace('_', "").to_lowercase();
    if let Some(magnitude) = written.strip_prefix('-') {
        return format!("-{}", number_value(magnitude));
    }
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(rest) = written.strip_prefix(prefix) {
            let digits = rest.split(|c: char| !c.is_digit(radix)).next();
            let number = u128::from_str_radix(digits.unwrap_or_default(), radix);
            return number.map_or_else(|_| written.clone(), |number| number.to_string());
        }
    }

    // A suffix such as `u8` or `L` only gives the type.
    let digits = written
        .split(|c: char| c.is_alphabetic() && c != 'e')
        .next();
    let digits = digits.unwrap_or_default();
    match digits.parse::<f64>() {
        Ok(number) if digits.contains(['.', 'e']) => number.to_string(),
        _ => digits.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_value_agree() {
        for written in [
            "1000", "1_000", "1000L", "1000u32", "1e3", "1000.0", "0x3E8",
        ] {
            assert_eq!(number_value(written), "1000", "{written}");
        }
        for written in [
            r#""a'b""#,
            r"'a\'b'",
            r##"r#"a'b"#"##,
            "`a'b`",
            r#"b"""a'b""""#,
        ] {
            assert_eq!(text_value(written), "a'b", "{written}");
        }
    }

    #[test]
    fn an_expression_with_a_variable_or_a_range_is_not_constant() {
        for rest in ["", "(, )", "Some() | None", "Set.of(, )", "[]string{, }"] {
            assert!(is_constant(rest), "{rest}");
        }
        for rest in ["row[]", "n + ", "..=", "TABLE[]", "os.Getenv()", " * "] {
            assert!(!is_constant(rest), "{rest}");
        }
    }
}
