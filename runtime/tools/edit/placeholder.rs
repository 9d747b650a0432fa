//! Catches an edit in which the model wrote a comment such as `// ... rest unchanged` in place of
//! code. Applying it would silently delete that code.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use regex::Regex;

use crate::text::pattern;

/// Matches a line that stands for omitted code. Both halves of the pattern have the same list of
/// the ways in which a comment or an aside can start.
static PLACEHOLDER: LazyLock<Regex> = pattern!(
    r"(?ix)
    # An ellipsis, alone or in a comment, and then a word such as 'unchanged'.
    ^\s* ( (\#|//|/\*|<!--|--|;|%|\{/\*|\.\.\.|…|\[|\() .* )?
        (\.\.\.|…) .* \b(unchanged|omitted|same\ as\ before|existing\ code)\b

    # A comment with a phrase such as 'rest of the file' or 'other methods here'.
    | ^\s* (\#|//|/\*|<!--|--|;|%|\{/\*|\.\.\.|…|\[|\() .* (
        \b(rest|remainder|remaining|everything\ else)\b
            .* \b(unchanged|same|here|omitted|as\ before|as\ is)\b
      | \b(rest|remainder)\ of\ (the\ )?(\w+\ )?
            (file|code|class|function|method|module|implementation|test)s?\b
      | \b(existing|previous|original|other|unchanged)\ (\w+\ )?
            (code|content|function|method|line|test|import)s?\b
            .* (\.\.\.|…|\b(unchanged|here|same|omitted)\b)
      | \bomitted\ for\ brevity\b )"
);

/// Fails if `new` has fewer lines than the `old` that it replaces, and brings in a placeholder.
pub fn refuse_placeholder(old: &str, new: &str) -> Result<()> {
    let old_line_count = old.lines().count();
    let new_line_count = new.lines().count();
    if new_line_count >= old_line_count {
        return Ok(());
    }

    for line in new.lines() {
        // A line that the old text has too is the project's comment and not a placeholder.
        if PLACEHOLDER.is_match(line) && !old.contains(line.trim()) {
            bail!(
                "refused: {old_line_count} lines would become {new_line_count}, with {:?} in \
                 place of the rest. Text is written exactly as you send it. Use \
                 str_replace_in_file on just the lines that change",
                line.trim()
            );
        }
    }
    Ok(())
}
