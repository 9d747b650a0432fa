//! Reads the settings that a step gives its framework. They are often a program, which is not run,
//! so only the strings that are written out can be seen.

use std::ops::Range;

use patchproof_sdk::{path, repo};
use serde_json::Value;

use crate::framework::{Framework, MOCHA, VITEST};
use crate::shell::{self, is_among, unquoted};
use crate::step::{Kind, Step};

/// These sections have keys such as `include` too, which do not choose tests.
const UNRELATED_SECTIONS: &str = "benchmark build coverage css deps esbuild globals optimizeDeps \
    plugins resolve server transform typecheck";
const COMMENT_STARTS: &[&str] = &["//", "/*", "* ", "#"];
const QUOTES: [char; 3] = ['"', '\'', '`'];

#[derive(Default)]
pub struct FrameworkSettings {
    /// These are the step's arguments for the framework, without their quotes.
    pub arguments: Vec<String>,
    /// This joins the framework's settings files and its key in `package.json`.
    pub text: String,
}

impl FrameworkSettings {
    /// Reads the settings of a step of the package at `root`.
    pub fn read(root: &str, step: &Step) -> Self {
        let Kind::Framework(start) = step.kind else {
            return Self::default();
        };
        let folder = step.folder.as_deref().unwrap_or(root);
        let words = shell::words(&step.command).into_iter();
        let arguments = words
            .skip(start.arguments)
            .chain(step.passed_arguments.iter().map(String::as_str))
            .take_while(|word| !shell::is_operator(word));
        let mut arguments: Vec<String> = arguments.map(|word| unquoted(word).into()).collect();
        if *start.framework == MOCHA {
            let options = repo::text(folder, "test/mocha.opts").unwrap_or_default();
            arguments.extend(options.split_whitespace().map(String::from));
        }

        let mut text = without_comments(&read_files(start.framework, folder, &arguments));
        for section in UNRELATED_SECTIONS.split(' ') {
            for range in value_ranges(&text, section).into_iter().rev() {
                text.replace_range(range, "0");
            }
        }
        Self { arguments, text }
    }

    /// Returns the strings that are given for any of `keys`, which are separated by spaces. Returns
    /// `None` if none of them is set.
    pub fn strings(&self, keys: &str) -> Option<Vec<&str>> {
        let mut strings = Vec::new();
        let mut is_set = false;
        for key in keys.split(' ') {
            strings.extend(option_values(&self.arguments, &format!("--{key}")));
            for range in value_ranges(&self.text, key) {
                is_set = true;
                strings.extend(strings_in(&self.text[range]));
            }
        }
        (is_set || !strings.is_empty()).then_some(strings)
    }
}

fn read_files(framework: &Framework, folder: &str, arguments: &[String]) -> String {
    let named_files = option_values(arguments, "-c --config").into_iter();
    let mut files: Vec<String> = named_files
        .filter_map(|file| path::resolve(folder, file))
        .collect();
    if files.is_empty() {
        files = repo::find(folder, &[framework.config_glob]);
    }
    if files.is_empty() && *framework == VITEST {
        files = repo::find(folder, &["vite.config.*"]);
    }

    let mut text = String::new();
    for (file, contents) in repo::texts(files) {
        // A workspace file is the list of projects, without a key.
        text += &if file.contains("vitest.workspace.") {
            format!("projects: [\n{contents}\n]\n")
        } else {
            contents + "\n"
        };
    }
    let manifest = repo::text(folder, "package.json").unwrap_or_default();
    let manifest: Value = serde_json::from_str(&manifest).unwrap_or_default();
    if let Some(settings) = manifest.get(framework.name) {
        text += &settings.to_string();
    }
    text
}

/// Returns the value of each use of `options`, which are separated by spaces.
fn option_values<'a>(arguments: &'a [String], options: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    for (index, word) in arguments.iter().enumerate() {
        match word.split_once('=') {
            Some((option, value)) if is_among(options, option) => values.push(unquoted(value)),
            _ if is_among(options, word) => values.extend(arguments.get(index + 1).map(|w| &**w)),
            _ => {}
        }
    }
    values
}

fn without_comments(text: &str) -> String {
    let mut code = String::new();
    for line in text.lines().map(str::trim) {
        if !COMMENT_STARTS.iter().any(|start| line.starts_with(start)) {
            code += line.split(" // ").next().unwrap_or_default();
            code.push('\n');
        }
    }
    code
}

/// Returns where `text` has the values of `key`, in their order. No two of them overlap.
fn value_ranges(text: &str, key: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (offset, _) in text.match_indices(key) {
        let is_nested = ranges.last().is_some_and(|outer| offset < outer.end);
        let is_whole_word = !text[..offset].ends_with(char::is_alphanumeric);
        let rest = text[offset + key.len()..].trim_start_matches(QUOTES);
        if let Some(value) = rest.strip_prefix(':').map(str::trim_start)
            && is_whole_word
            && !is_nested
        {
            let start = text.len() - value.len();
            ranges.push(start..start + value_length(value));
        }
    }
    ranges
}

/// Measures the value at the start of `text`, which is JavaScript, JSON or YAML.
fn value_length(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut open_quote = None;
    for (offset, character) in text.char_indices() {
        match character {
            _ if open_quote == Some(character) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' | '\'' | '`' => open_quote = Some(character),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' if depth > 0 => depth -= 1,
            // A list in YAML goes on for as long as the lines start with a dash.
            '\n' if text[offset..].starts_with("\n-") => {}
            ')' | ']' | '}' | ',' | '\n' if depth == 0 => return offset,
            _ => {}
        }
    }
    text.len()
}

fn strings_in(value: &str) -> Vec<&str> {
    if value.contains(QUOTES) {
        return value.split(QUOTES).skip(1).step_by(2).collect();
    }
    // YAML needs no quotes, but in JavaScript a bare word is a variable.
    let words = value.split_whitespace();
    words.filter(|word| word.contains(['/', '*'])).collect()
}
