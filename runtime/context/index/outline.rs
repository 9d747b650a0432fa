//! What an extractor said of one file, checked and counted in lines.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::Role;
use crate::plugin::extracted;
use crate::text;

const LONGEST_NAME: usize = 200;
const LONGEST_SIGNATURE: usize = 140;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Function,
    Type,
    Value,
    Module,
    Test,
}

/// Lines count from 1.
#[derive(Clone, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub scope: String,
    pub kind: Kind,
    /// Where its name is written.
    pub line: usize,
    pub start_line: usize,
    pub end_line: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Outline {
    /// An outer one comes before those inside it.
    pub definitions: Vec<Definition>,
    /// The lines on which each name is used.
    pub references: BTreeMap<String, Vec<usize>>,
    pub imports: Vec<String>,
    tests: Vec<RangeInclusive<usize>>,
}

impl Definition {
    pub fn full_name(&self) -> String {
        if self.scope.is_empty() {
            self.name.clone()
        } else {
            format!("{}.{}", self.scope, self.name)
        }
    }

    /// Its own line among a file's `lines`, as it is indented there.
    pub fn signature(&self, lines: &[&str]) -> String {
        text::start(
            lines
                .get(self.line - 1)
                .map_or(&*self.name, |line| line.trim_end()),
            LONGEST_SIGNATURE,
        )
    }

    pub fn lines(&self) -> RangeInclusive<usize> {
        self.start_line..=self.end_line
    }
}

impl Outline {
    /// A plugin's ranges are not trusted: each is forced into `source`.
    pub fn new(source: &str, found: extracted::Outline) -> Self {
        let inner_ends = source
            .match_indices('\n')
            .map(|(at, _)| at)
            .filter(|at| at + 1 < source.len());
        let line_ends: Vec<usize> = inner_ends.collect();
        let line = |at: u32| line_ends.partition_point(|end| *end < at as usize) + 1;
        let lines = |span: extracted::Span| {
            line(span.start)..=line(span.end.saturating_sub(1).max(span.start))
        };

        let definition = |found: extracted::Definition| {
            let (start_line, end_line) = lines(found.whole).into_inner();
            let kind = match found.kind {
                extracted::Kind::Function => Kind::Function,
                extracted::Kind::Type => Kind::Type,
                extracted::Kind::Value => Kind::Value,
                extracted::Kind::Module => Kind::Module,
                extracted::Kind::Test => Kind::Test,
            };
            let [name, scope] =
                [found.name, found.scope].map(|name| text::headline(&name, LONGEST_NAME));
            Definition {
                name,
                scope,
                kind,
                line: line(found.named_at).clamp(start_line, end_line),
                start_line,
                end_line,
            }
        };
        let mut definitions: Vec<_> = found.definitions.into_iter().map(definition).collect();
        definitions.sort_by_key(|each| (each.start_line, usize::MAX - each.end_line));

        let mut references: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for span in found.references {
            let name = source
                .get(span.start as usize..span.end as usize)
                .filter(|name| name.len() <= LONGEST_NAME);
            name.into_iter()
                .for_each(|name| references.entry(name).or_default().push(line(span.start)));
        }
        Self {
            definitions,
            references: references
                .into_iter()
                .map(|(name, lines)| (name.to_owned(), lines))
                .collect(),
            imports: found.imports,
            tests: found.tests.into_iter().map(lines).collect(),
        }
    }

    /// Only a file's place tells whether a function that is named like a test is one.
    pub fn in_file_of(mut self, role: Role) -> Self {
        for each in self
            .definitions
            .iter_mut()
            .filter(|each| each.kind == Kind::Test)
        {
            if role == Role::Test {
                self.tests.push(each.lines());
            } else if !self.tests.iter().any(|lines| lines.contains(&each.line)) {
                each.kind = Kind::Function;
            }
        }
        self
    }

    pub fn has_tests(&self) -> bool {
        !self.tests.is_empty()
    }

    pub fn is_test(&self, line: usize) -> bool {
        self.tests.iter().any(|lines| lines.contains(&line))
    }

    /// The innermost definition around `line`.
    pub fn around(&self, line: usize) -> Option<&Definition> {
        self.definitions
            .iter()
            .rfind(|each| each.lines().contains(&line))
    }
}
