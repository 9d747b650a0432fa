//! Describes a test framework, and recognises the commands that start it.

use patchproof_sdk::path;

/// What the shared code needs to know about one test framework.
pub struct Framework {
    /// This is the name under which a project depends on or imports the framework.
    pub package: &'static str,
    /// A script may start the framework with any of these commands. The first is the default.
    pub commands: &'static [&'static str],
    /// This glob matches the framework's configuration files.
    pub config_glob: &'static str,
}

impl Framework {
    /// Counts the words of a script's `step` up to the end of the command that starts this
    /// framework. Returns `None` if the step does not start it.
    ///
    /// For mocha, `cross-env CI=1 ./bin/mocha.js --exit` gives 3.
    pub(crate) fn command_length(&self, step: &str) -> Option<usize> {
        let words: Vec<&str> = step.split_whitespace().map(program_name).collect();
        self.commands
            .iter()
            .find_map(|command| find_end_of_command(&words, command))
    }
}

/// Turns a word such as `./bin/mocha.js` into `mocha`.
pub(crate) fn program_name(word: &str) -> &str {
    let (_, file_name) = path::split(word);
    file_name.trim_end_matches(".js")
}

/// Looks for the words of `command` in order, and returns the index after the last. Other words may
/// come between them, as in `node --import tsx --test`.
fn find_end_of_command(words: &[&str], command: &str) -> Option<usize> {
    let mut end = 0;
    for command_word in command.split(' ') {
        let skipped = words[end..].iter().position(|word| *word == command_word)?;
        end += skipped + 1;
    }
    Some(end)
}
