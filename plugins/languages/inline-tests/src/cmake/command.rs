//! Splits a CMake script into its calls.

use std::ops::Range;

/// These commands exist only for tests.
const TEST_COMMANDS: &[&str] = &["add_test", "set_tests_properties", "gtest_add_tests"];

/// One call, such as `add_test(NAME adds COMMAND check)`.
pub struct Command<'a> {
    pub name: String,
    pub arguments: Vec<&'a str>,
    pub range: Range<usize>,
}

impl<'a> Command<'a> {
    pub fn defines_tests(&self) -> bool {
        TEST_COMMANDS.contains(&&*self.name) || self.name.ends_with("_discover_tests")
    }

    /// Returns the variable that this command sets, if it sets one.
    pub fn variable(&self) -> Option<&'a str> {
        match (self.name.as_str(), self.arguments.as_slice()) {
            ("set", [name, ..]) | ("list", ["APPEND" | "REMOVE_ITEM", name, ..]) => Some(name),
            _ => None,
        }
    }

    /// Tells whether this command may decide if the `assert`s of the tests are compiled.
    pub fn may_switch_assertions(&self) -> bool {
        let mut arguments = self.arguments.iter();
        self.variable() == Some("CMAKE_BUILD_TYPE") || arguments.any(|word| word.contains("NDEBUG"))
    }

    /// Returns the program that a test runs, followed by its arguments.
    pub fn test_command(&self) -> &[&'a str] {
        let keyword = self.arguments.iter().position(|word| *word == "COMMAND");
        let start = match self.name.as_str() {
            "add_test" => keyword.unwrap_or(0) + 1,
            _ => 0,
        };
        self.arguments.get(start..).unwrap_or_default()
    }
}

/// Splits a script into its calls.
pub fn commands(script: &str) -> Vec<Command<'_>> {
    let mut commands = Vec::new();
    let mut open_parentheses = Vec::new();
    let mut is_quoted = false;
    let mut characters = script.char_indices();

    while let Some((offset, character)) = characters.next() {
        match character {
            '\\' => drop(characters.next()),
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '#' => drop(characters.find(|(_, next)| *next == '\n')),
            '(' => open_parentheses.push(offset),
            ')' => {
                if let Some(opening) = open_parentheses.pop()
                    && open_parentheses.is_empty()
                {
                    commands.push(command_at(script, opening, offset));
                }
            }
            _ => {}
        }
    }
    commands
}

/// Reads the call whose parentheses are at the offsets `opening` and `closing`.
fn command_at(script: &str, opening: usize, closing: usize) -> Command<'_> {
    let through_name = script[..opening].trim_end();
    let before_name = through_name.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
    let arguments = script[opening + 1..closing].split_whitespace();
    Command {
        name: through_name[before_name.len()..].to_lowercase(),
        arguments: arguments.map(|word| word.trim_matches('"')).collect(),
        range: before_name.len()..closing + 1,
    }
}
