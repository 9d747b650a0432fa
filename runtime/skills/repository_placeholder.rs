//! Fills the repository's path into the lines of a recipe.

/// In a recipe, this stands for the absolute path of the repository's root.
pub const REPOSITORY_PLACEHOLDER: &str = "{repository}";

/// Returns the shell command with `root` in the place of each placeholder. The shell reads that path
/// as text, whether or not the placeholder is inside quotes.
pub fn with_repository_root(command: &str, root: &str) -> String {
    let mut pieces = command.split(REPOSITORY_PLACEHOLDER);
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let escaped_root = escape(root, open_quote(&filled));
        filled += &escaped_root;
        filled += piece;
    }
    filled
}

/// Returns the quotation mark that is still open at the end of `text`.
fn open_quote(text: &str) -> Option<char> {
    let mut open = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (open, character) {
            (None | Some('"'), '\\') => _ = characters.next(),
            (None, '"' | '\'') => open = Some(character),
            (Some(quote), _) if quote == character => open = None,
            _ => {}
        }
    }
    open
}

fn escape(path: &str, open_quote: Option<char>) -> String {
    let is_plain = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    if path.chars().all(is_plain) {
        return path.into();
    }
    let quoted = format!("'{}'", path.replace('\'', r"'\''"));
    match open_quote {
        Some(quote) => format!("{quote}{quoted}{quote}"),
        None => quoted,
    }
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn the_shell_reads_any_root_as_text_in_any_quotes() {
        let command = r#"printf '%s\n' {repository}/a '{repository}/a' \' "{repository}/a""#;
        for root in ["/plain", "/it's $HOME \"at\" *"] {
            let line = with_repository_root(command, root);

            let output = Command::new("sh").args(["-c", &line]).output().unwrap();

            let expected = format!("{root}/a\n{root}/a\n'\n{root}/a\n");
            assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
        }
    }
}
