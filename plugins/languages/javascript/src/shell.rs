//! Splits the shell lines of a package's scripts into commands and words.

use std::ops::Range;

use patchproof_sdk::path;

const VARIABLE_SETTERS: &[&str] = &["cross-env", "env"];
const BLOCK_OPENERS: &[&str] = &["case", "for", "if", "until", "while", "{"];
const BLOCK_CLOSERS: &[&str] = &["done", "esac", "fi", "}"];
/// These commands change the shell itself, and so the commands that follow them.
const SHELL_STATE_COMMANDS: &[&str] = &[".", "cd", "export", "set", "source", "ulimit", "unset"];

/// Splits a line into the commands that run one after another. A pipeline is one command, and so is
/// a block such as `for ...; done`.
pub fn commands(line: &str) -> Vec<&str> {
    let mut commands = Vec::new();
    let mut start = 0;
    let mut open_blocks = 0_usize;
    for part in split(line, &["&&", ";", "\n"]) {
        if open_blocks == 0 {
            start = part.start;
        }
        let mut words = line[part.clone()].split_whitespace();
        let keyword = words.find(|word| !matches!(*word, "do" | "then" | "else"));
        if keyword.is_some_and(|word| BLOCK_OPENERS.contains(&word)) {
            open_blocks += 1;
        } else if keyword.is_some_and(|word| BLOCK_CLOSERS.contains(&word)) {
            open_blocks = open_blocks.saturating_sub(1);
        }
        if open_blocks == 0 || part.end == line.len() {
            commands.push(line[start..part.end].trim());
        }
    }
    commands.retain(|command| !command.is_empty());
    commands
}

/// Splits a command into its words, which keep their quotes. Each `|` and `||` is a word too.
pub fn words(command: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut previous_end = 0;
    for part in split(command, &[" ", "\t", "||", "|"]) {
        words.push(command[previous_end..part.start].trim());
        previous_end = part.end;
        words.push(&command[part]);
    }
    words.retain(|word| !word.is_empty());
    let length = words.iter().position(|word| word.starts_with('#'));
    words.truncate(length.unwrap_or(words.len()));
    words
}

/// Returns the parts of `line` between those `separators` that are not in quotes or parentheses.
fn split(line: &str, separators: &[&str]) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut closing_marks = Vec::new();
    let mut is_escaped = false;
    for (offset, character) in line.char_indices() {
        let closing_mark = closing_marks.last().copied();
        let is_quoted = matches!(closing_mark, Some('"' | '\'' | '`'));
        if std::mem::take(&mut is_escaped) || offset < start {
            continue;
        }
        match character {
            '\\' if closing_mark != Some('\'') => is_escaped = true,
            _ if closing_mark == Some(character) => drop(closing_marks.pop()),
            _ if is_quoted => {}
            '"' | '\'' | '`' => closing_marks.push(character),
            '(' => closing_marks.push(')'),
            _ if closing_mark.is_some() => {}
            _ => {
                let rest = &line[offset..];
                if let Some(separator) = separators.iter().find(|text| rest.starts_with(**text)) {
                    parts.push(start..offset);
                    start = offset + separator.len();
                }
            }
        }
    }
    parts.push(start..line.len());
    parts
}

/// Removes the quotes around a whole word.
pub fn unquoted(word: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| word.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(word)
}

/// Turns a word such as `./bin/mocha.js` or `mocha@10` into `mocha`.
pub fn program_name(word: &str) -> &str {
    let (_, file_name) = path::split(unquoted(word));
    let name = file_name.split('@').next().unwrap_or_default();
    name.trim_end_matches(".js")
}

/// Tells whether `word` ends one program's arguments and starts another program.
pub fn is_operator(word: &str) -> bool {
    matches!(word, "|" | "||" | "&")
}

/// Tells whether `word` has the form `NAME=value`.
pub fn is_assignment(word: &str) -> bool {
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || c == '_';
    word.split_once('=')
        .is_some_and(|(name, _)| !name.is_empty() && name.chars().all(is_name_part))
}

/// Counts the words at the start of a command that only set variables, as `cross-env A=1` does.
pub fn variables_length(words: &[&str]) -> usize {
    let sets_variables =
        |word: &&&str| is_assignment(word) || VARIABLE_SETTERS.contains(&program_name(word));
    words.iter().take_while(sets_variables).count()
}

pub fn is_block(command: &str) -> bool {
    let first_word = command.split_whitespace().next().unwrap_or_default();
    BLOCK_OPENERS.contains(&first_word)
}

pub fn changes_shell_state(command: &str) -> bool {
    let words = words(command);
    let program = words.iter().find(|word| !is_assignment(word));
    program.is_none_or(|program| SHELL_STATE_COMMANDS.contains(program))
}

/// Returns the folder that a `cd` command names.
pub fn cd_target(command: &str) -> Option<&str> {
    match words(command)[..] {
        ["cd", target] | ["cd", target, "||", ..] => Some(target),
        _ => None,
    }
}

/// Returns the command that leads from one folder of the repository to another.
pub fn cd_command(from: &str, to: &str) -> String {
    let mut way = String::new();
    for folder in path::upwards(from) {
        if folder == to {
            break;
        }
        if let Some(rest) = path::relative(folder, to) {
            way += rest;
            break;
        }
        way += "../";
    }
    // A script may name the folder with a variable, which double quotes still expand.
    format!(r#"cd "{way}""#)
}

/// Tells whether `word` is in a list whose items are separated by spaces.
pub fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_parentheses_and_blocks_hold_a_command_together() {
        let line =
            r#"a "x && \" y" && (b; $(c) && d); for f in *; do if e; then g; fi; done && h|i"#;
        assert_eq!(
            commands(line),
            [
                r#"a "x && \" y""#,
                "(b; $(c) && d)",
                "for f in *; do if e; then g; fi; done",
                "h|i"
            ]
        );
        assert_eq!(commands("a; if b; then 'é"), ["a", "if b; then 'é"]);
    }

    #[test]
    fn the_way_between_two_folders_may_lead_upwards() {
        assert_eq!(cd_command("", "a/b"), r#"cd "a/b""#);
        assert_eq!(cd_command("a/b", "a/c"), r#"cd "../c""#);
        assert_eq!(cd_command("a/b", ""), r#"cd "../../""#);
    }

    #[test]
    fn a_word_keeps_its_quotes() {
        assert_eq!(
            words("A='1 2'  tape '*.@(js|ts)'|spec || true # note"),
            ["A='1 2'", "tape", "'*.@(js|ts)'", "|", "spec", "||", "true"]
        );
    }
}
