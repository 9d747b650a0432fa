//! Finds a definition's heading: the comments, attributes and decorators directly above it.

/// A line that starts with one of these is part of a heading. A bare `#` is not listed, because it
/// would also match C's preprocessor directives.
const HEADING_PREFIXES: &[&str] = &["//", "/*", "*", "# ", "#[", "#\n", "#\r", "@"];

/// Returns the offset at which the heading of the definition at `start` begins, or `start` if it
/// has no heading.
///
/// The text up to `claimed_until` belongs to other definitions, so only the whole lines after that
/// offset are considered.
pub(super) fn start_with_heading(text: &str, claimed_until: u32, start: u32) -> u32 {
    let mut gap = text
        .get(claimed_until as usize..start as usize)
        .unwrap_or_default();
    if claimed_until > 0 {
        let (_rest_of_claimed_line, later_lines) = gap.split_once('\n').unwrap_or_default();
        gap = later_lines;
    }

    // The definition may start in the middle of a line, after indentation or a modifier.
    let last_line_start = gap.rfind('\n').map_or(0, |newline| newline + 1);
    let (lines_above, line_prefix) = gap.split_at(last_line_start);

    let heading_length: usize = lines_above
        .split_inclusive('\n')
        .rev()
        .take_while(|line| is_heading_line(line))
        .map(str::len)
        .sum();
    if heading_length == 0 {
        return start;
    }
    start - (line_prefix.len() + heading_length) as u32
}

fn is_heading_line(line: &str) -> bool {
    let line = line.trim_start();
    HEADING_PREFIXES
        .iter()
        .any(|prefix| line.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &str = "// Far.\n\n  // Near.\n  @cached\n  pub fn é() {}";

    #[test]
    fn a_heading_is_the_comments_and_decorators_directly_above() {
        let function_start = SOURCE.find("fn").unwrap() as u32;
        let heading_start = start_with_heading(SOURCE, 0, function_start);
        assert!(SOURCE[heading_start as usize..].starts_with("  // Near."));
    }

    #[test]
    fn a_heading_stays_within_the_unclaimed_text_for_any_offsets() {
        // This includes offsets inside a character and past the end of the text.
        for start in 0..SOURCE.len() as u32 + 2 {
            for claimed_until in 0..start {
                let heading_start = start_with_heading(SOURCE, claimed_until, start);
                assert!((claimed_until..=start).contains(&heading_start));
            }
        }
    }
}
