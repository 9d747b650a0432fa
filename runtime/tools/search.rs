//! Text search over the files of the patched tree.

use std::io;
use std::path::Path;

use anyhow::{Result, ensure};
use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkMatch};

use super::listing::Listing;
use super::toolbox::LARGEST_FILE;
use crate::workspace::{Files, Tree, glob_set};

const MOST_CONTEXT: usize = 40;

/// The paths that a tool's `path` argument takes in. That is a file, a folder or a glob.
pub fn paths_within<'a>(
    files: &Files,
    tree: &'a Tree,
    within: Option<&str>,
) -> Result<Vec<&'a str>> {
    let within = within.unwrap_or_default();
    let (folder, globs) = (
        files.resolve(within)?,
        glob_set(&[within.to_owned(), format!("**/{within}")]),
    );
    let wanted = |path: &&str| Path::new(path).starts_with(&folder) || globs.is_match(path);
    let paths: Vec<&str> = tree.paths().filter(wanted).collect();
    ensure!(
        !paths.is_empty(),
        "no file of the project matches the path {within}"
    );
    Ok(paths)
}

pub fn search(files: &Files, paths: &[&str], pattern: &str, context: usize) -> Result<String> {
    let build = |literal| {
        RegexMatcherBuilder::new()
            .fixed_strings(literal)
            .line_terminator(Some(b'\n'))
            .build(pattern)
    };
    // Models often search for code such as `call(` without escaping it.
    let matcher = build(false).or_else(|_| build(true))?;
    let context = context.min(MOST_CONTEXT);
    let mut searcher = SearcherBuilder::new();
    searcher
        .binary_detection(BinaryDetection::quit(0))
        .before_context(context)
        .after_context(context);
    let mut searcher = searcher.build();

    let mut listing = Listing::default();
    for path in paths {
        if let Ok(contents) = files.read(Path::new(path), LARGEST_FILE) {
            listing.start_file(path);
            searcher.search_slice(&matcher, &contents, &mut listing)?;
        }
    }
    Ok(listing.finish())
}

impl Sink for Listing {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> io::Result<bool> {
        self.add_match(
            found.line_number().unwrap_or(0) as usize,
            &String::from_utf8_lossy(found.bytes()),
        );
        Ok(true)
    }

    fn context_break(&mut self, _: &Searcher) -> io::Result<bool> {
        self.add_gap();
        Ok(true)
    }

    fn context(&mut self, _: &Searcher, near: &SinkContext) -> io::Result<bool> {
        self.add_context(
            near.line_number().unwrap_or(0) as usize,
            &String::from_utf8_lossy(near.bytes()),
        );
        Ok(true)
    }
}
