//! Text search over the files of the patched tree.

use std::io;
use std::path::Path;

use anyhow::{Result, ensure};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::toolbox::LARGEST_FILE;
use crate::text;
use crate::workspace::{Files, Tree, glob_set};

const MOST_BYTES: usize = 10_000;
const MOST_CONTEXT: usize = 40;
const LONGEST_LINE: usize = 240;

/// Lines as grep prints them, under a heading for each file.
#[derive(Default)]
struct Matches {
    output: String,
    /// The current file, until its first line is shown.
    heading: Option<String>,
    shown: usize,
    left_out: usize,
}

pub fn search(files: &Files, tree: &Tree, pattern: &str, within: Option<&str>, context: usize) -> Result<String> {
    let build = |literal| RegexMatcherBuilder::new().fixed_strings(literal).line_terminator(Some(b'\n')).build(pattern);
    // Models often search for code such as `call(` without escaping it.
    let matcher = build(false).or_else(|_| build(true))?;
    let context = context.min(MOST_CONTEXT);
    let mut searcher = SearcherBuilder::new();
    searcher.binary_detection(BinaryDetection::quit(0)).before_context(context).after_context(context);
    let mut searcher = searcher.build();

    let within = within.unwrap_or_default();
    let (folder, globs) = (files.resolve(within)?, glob_set(&[within.to_owned(), format!("**/{within}")]));
    let wanted = |path: &&str| Path::new(path).starts_with(&folder) || globs.is_match(path);
    let paths: Vec<&str> = tree.paths().filter(wanted).collect();
    ensure!(!paths.is_empty(), "no file of the project matches the path {within}");

    let mut matches = Matches::default();
    for path in paths {
        if let Ok(contents) = files.read(Path::new(path), LARGEST_FILE) {
            matches.heading = Some(path.to_owned());
            searcher.search_slice(&matcher, &contents, &mut matches)?;
        }
    }
    Ok(match (matches.shown, matches.left_out) {
        (0, 0) => "No matches.".into(),
        (_, 0) => matches.output.trim().to_owned(),
        (_, more) => format!("{}\n[{more} more matches; narrow the pattern or the path]", matches.output.trim()),
    })
}

impl Matches {
    fn show(&mut self, number: Option<u64>, mark: char, line: &[u8]) -> bool {
        if self.output.len() >= MOST_BYTES {
            return false;
        }
        self.output.extend(self.heading.take().map(|path| format!("\n{path}\n")));
        let line = text::start(String::from_utf8_lossy(line).trim_end(), LONGEST_LINE);
        self.output += &format!("{}{mark}{line}\n", number.unwrap_or(0));
        true
    }
}

impl Sink for Matches {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        if self.show(found.line_number(), ':', found.bytes()) {
            self.shown += 1;
        } else {
            self.left_out += 1;
        }
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        if self.output.len() < MOST_BYTES {
            self.output += "--\n";
        }
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, near: &SinkContext) -> io::Result<bool> {
        self.show(near.line_number(), '-', near.bytes());
        Ok(true)
    }
}
