//! Reads from a tree's `.gitattributes` files how git converts each file when it checks it out.
//!
//! libgit2 can look attributes up too, but it asks the file system several times for each path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

use super::conversion::{Conversion, LineEnds};

/// A macro may name other macros, and even itself.
const MAX_MACRO_DEPTH: usize = 8;

/// The lines of a tree's `.gitattributes` files, with the weakest first.
#[derive(Default)]
pub struct Attributes {
    /// Each rule has the pattern at the same position.
    patterns: GlobSet,
    rules: Vec<Rule>,
    /// This maps each macro's name to the attributes that it stands for.
    macros: HashMap<String, String>,
}

struct Rule {
    /// The rule's file is in this folder.
    folder: PathBuf,
    /// This is the rest of the line after the pattern, such as `text eol=crlf`.
    attributes: String,
}

impl Attributes {
    /// Parses `files`, each of which is a folder and the text of its `.gitattributes`.
    pub fn parse(mut files: Vec<(&Path, String)>) -> Self {
        // Most repositories convert nothing, and then no path has to be matched.
        let converts = |text: &str| {
            ["crlf", "ident", "encoding"]
                .iter()
                .any(|word| text.contains(word))
        };
        if !files.iter().any(|(_, text)| converts(text)) {
            return Self::default();
        }

        let mut parsed = Self::default();
        parsed.macros.insert("binary".into(), "-text".into());
        let mut patterns = GlobSetBuilder::new();
        files.sort_by_key(|(folder, _)| folder.iter().count());
        for (folder, text) in &files {
            let lines = text.trim_start_matches('\u{feff}').lines();
            for (pattern, attributes) in lines.filter_map(split_line) {
                if let Some(name) = pattern.strip_prefix("[attr]") {
                    parsed.macros.insert(name.into(), attributes.into());
                } else if let Some(glob) = to_glob(folder, pattern) {
                    patterns.add(glob);
                    parsed.rules.push(Rule {
                        folder: folder.into(),
                        attributes: attributes.into(),
                    });
                }
            }
        }
        parsed.patterns = patterns.build().unwrap_or_default();
        parsed
    }

    /// Returns the conversion of `path`. Only the rules inside `repository` apply, which is the
    /// folder of the file's submodule, or else empty.
    pub fn conversion(&self, path: &Path, repository: &Path) -> Conversion {
        let mut states = HashMap::new();
        for position in self.patterns.matches(path) {
            let rule = &self.rules[position];
            if rule.folder.starts_with(repository) {
                self.assign(&rule.attributes, &mut states, 0);
            }
        }

        let state = |name: &str| states.get(name).copied();
        // `crlf` is the older name of `text`.
        let line_ends = match (state("eol"), state("text").or(state("crlf"))) {
            (Some(State::Value("crlf")), Some(State::Unset)) => LineEnds::AsStored,
            (Some(State::Value("crlf")), Some(State::Value("auto"))) => LineEnds::CrlfIfText,
            (Some(State::Value("crlf")), _) => LineEnds::Crlf,
            _ => LineEnds::AsStored,
        };
        let encoding = match state("working-tree-encoding") {
            Some(State::Value(name)) => Some(name.to_uppercase()),
            _ => None,
        };
        Conversion {
            expands_id: state("ident") == Some(State::Set),
            line_ends,
            encoding,
        }
    }

    /// Overrides `states` with each of `attributes` in turn.
    fn assign<'a>(
        &'a self,
        attributes: &'a str,
        states: &mut HashMap<&'a str, State<'a>>,
        macro_depth: usize,
    ) {
        for word in attributes.split_whitespace() {
            if let Some(name) = word.strip_prefix('!') {
                states.remove(name);
            } else if let Some(name) = word.strip_prefix('-') {
                states.insert(name, State::Unset);
            } else if let Some((name, value)) = word.split_once('=') {
                states.insert(name, State::Value(value));
            } else if let Some(expansion) = self.macros.get(word)
                && macro_depth < MAX_MACRO_DEPTH
            {
                self.assign(expansion, states, macro_depth + 1);
            } else {
                states.insert(word, State::Set);
            }
        }
    }
}

/// These stand for `name`, `-name` and `name=value`.
#[derive(Clone, Copy, PartialEq)]
enum State<'a> {
    Set,
    Unset,
    Value(&'a str),
}

/// Splits a line into its pattern and its attributes. Git ignores comments and negated patterns.
fn split_line(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    if line.starts_with(['#', '!']) {
        return None;
    }
    match line.strip_prefix('"') {
        Some(rest) => rest.split_once('"'),
        None => line.split_once([' ', '\t']),
    }
}

/// Converts the `pattern` of a file in `folder` to a glob for paths from the tree's root.
pub(super) fn to_glob(folder: &Path, pattern: &str) -> Option<Glob> {
    let mut glob = globset::escape(folder.to_str()?);
    if !glob.is_empty() {
        glob.push('/');
    }
    // A pattern without a slash matches a file's name at any depth.
    if !pattern.contains('/') {
        glob.push_str("**/");
    }
    // Git gives braces no meaning.
    glob += &pattern
        .trim_start_matches('/')
        .replace('{', r"\{")
        .replace('}', r"\}");
    GlobBuilder::new(&glob).literal_separator(true).build().ok()
}
