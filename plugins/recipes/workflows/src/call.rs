//! One start of a program, with everything that a shell gives it.

use std::collections::BTreeMap;

use patchproof_sdk::{path, repo, script};
use serde_json::Value;

/// The host replaces this with the absolute path of the repository's root.
pub const REPOSITORY: &str = "{repository}";

pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Debug, Default)]
pub struct Call {
    /// The variables in these are expanded. Whatever could not be expanded still has its `$`.
    pub words: Vec<String>,
    /// These of the words are patterns, which the shell replaces with the names of files.
    pub patterns: Vec<String>,
    /// This is the operator and the file of a redirection of standard output.
    pub output: Option<(String, String)>,
    /// This is `None` if the folder is unknown, or outside the repository.
    pub folder: Option<String>,
    pub variables: Variables,
    pub doubt: Option<Doubt>,
    /// This tells whether the job goes on if the call fails.
    pub may_fail: bool,
    pub step_name: String,
}

/// Why a call cannot simply be repeated by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Doubt {
    /// It is not known whether, or how often, it runs.
    Condition,
    /// It reads what another command or the script gives it, or is read by another command.
    Pipeline,
    Background,
}

impl Call {
    /// Returns the program's name without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| path::split(word).1)
    }

    pub fn arguments(&self) -> Vec<&str> {
        self.words.iter().skip(1).map(String::as_str).collect()
    }

    /// Returns the arguments that are not options. The values of options are among them.
    pub fn operands(&self) -> Vec<&str> {
        let mut arguments = self.arguments();
        arguments.retain(|word| !word.starts_with(['-', '+']));
        arguments
    }

    pub fn has(&self, argument: &str) -> bool {
        self.arguments().contains(&argument)
    }

    /// Returns the values of the options in `names`, whether they follow a space or a `=`.
    pub fn values_of(&self, names: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        let mut words = self.arguments().into_iter();
        while let Some(word) = words.next() {
            match word.split_once('=') {
                Some((name, value)) if names.contains(&name) => values.push(value),
                _ if names.contains(&word) => values.extend(words.next()),
                _ => {}
            }
        }
        values
    }

    pub fn with_words(&self, words: &[impl AsRef<str>]) -> Call {
        Call {
            words: words.iter().map(|word| word.as_ref().to_owned()).collect(),
            ..self.clone()
        }
    }

    /// Returns the repository path that `word` names, if it names one.
    pub fn resolve(&self, word: &str) -> Option<String> {
        if !is_known(word) || word.starts_with(['/', '~']) {
            return None;
        }
        match word.strip_prefix(REPOSITORY) {
            Some(rest) => path::resolve("", rest),
            None => path::resolve(self.folder.as_ref()?, word),
        }
    }

    /// Returns the text of the repository's file that `word` names.
    pub fn read(&self, word: &str) -> Option<String> {
        read_file(&self.resolve(word)?)
    }

    pub fn is_known(&self) -> bool {
        self.folder.is_some() && self.words.iter().all(|word| is_known(word))
    }

    /// Writes the call as a line for `sh`, without its folder and its variables.
    pub fn line(&self) -> String {
        let write = |word: &String| {
            if self.patterns.contains(word) {
                word.clone()
            } else {
                quote(word)
            }
        };
        let mut words: Vec<String> = self.words.iter().map(write).collect();
        if let Some((operator, file)) = &self.output {
            words.push(format!("{operator}{}", quote(file)));
        }
        words.join(" ")
    }
}

/// Tells whether `text` is free of expressions and variables whose values we do not know.
pub fn is_known(text: &str) -> bool {
    !text.contains(['$', '`'])
}

/// Quotes `word` for a shell, if it needs that.
pub fn quote(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-+=.,/:@%".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        return word.to_owned();
    }
    script::quote(word)
}

/// Reads a file of the repository, without a byte order mark or carriage returns.
pub fn read_file(file: &str) -> Option<String> {
    let text = repo::text("", file)?;
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// A file that is missing or invalid reads as an empty one.
pub fn read_toml(folder: &str, file: &str) -> Value {
    let text = read_file(&path::join(folder, file)).unwrap_or_default();
    toml::from_str(&text).unwrap_or_default()
}

/// Tells whether the repository has this file or folder.
pub fn exists(file: &str) -> bool {
    file.is_empty() || !repo::find(file, &["", "**"]).is_empty()
}

/// Tells whether `inner` is `folder` or lies inside it.
pub fn is_within(folder: &str, inner: &str) -> bool {
    folder == inner || path::relative(folder, inner).is_some()
}

/// Returns the way from one of the repository's folders to another path in it.
pub fn way(from: &str, to: &str) -> String {
    let mut parts = Vec::new();
    for folder in path::upwards(from) {
        if is_within(folder, to) {
            parts.extend(path::relative(folder, to).filter(|rest| !rest.is_empty()));
            break;
        }
        parts.push("..");
    }
    match parts.join("/") {
        way if way.is_empty() => ".".into(),
        way if way.starts_with('-') => format!("./{way}"),
        way => way,
    }
}
