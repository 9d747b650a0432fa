//! Finds the files that a partial path means: an import, or a path in an issue.

use std::path::Path;

use foldhash::HashMap;

use super::index::{File, Role};

pub struct Paths<'a> {
    files: &'a [File<'a>],
    /// By the name without its extension, in lower case.
    by_stem: HashMap<String, Vec<usize>>,
}

/// The files that end with the most of some parts.
#[derive(Default)]
pub struct Found {
    pub files: Vec<usize>,
    /// How many parts those share.
    pub parts: usize,
}

/// A file's name without its extension.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl<'a> Paths<'a> {
    pub fn new(files: &'a [File<'a>]) -> Self {
        let mut by_stem: HashMap<String, Vec<usize>> = HashMap::default();
        for (at, file) in files.iter().enumerate() {
            by_stem
                .entry(stem(file.path).to_ascii_lowercase())
                .or_default()
                .push(at);
        }
        Self { files, by_stem }
    }

    /// `parts` end with a name that has no extension. Case is ignored.
    pub fn ending_with(&self, parts: &[&str], wanted: impl Fn(&File) -> bool) -> Found {
        let Some((name, folders)) = parts.split_last() else {
            return Found::default();
        };
        let named = self
            .by_stem
            .get(&name.to_ascii_lowercase())
            .into_iter()
            .flatten()
            .copied();
        let named = named.filter(|at| wanted(&self.files[*at]));
        best(named.map(|at| (at, 1 + shared_parts(folder(self.files[at].path), folders))))
    }

    /// The files that the imports of `from` mean, as `wit/context.wit` describes them. Sorted.
    pub fn imported(&self, from: &File, imports: &[String]) -> Vec<usize> {
        let files = imports.iter().flat_map(|import| self.resolve(from, import));
        files
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    fn resolve(&self, from: &File, import: &str) -> Vec<usize> {
        let is_relative = import.starts_with("./") || import.starts_with("../");
        let mut parts = Vec::new();
        for part in if is_relative { folder(from.path) } else { "" }
            .split('/')
            .chain(import.split('/'))
        {
            match part {
                "" | "." => {}
                ".." => drop(parts.pop()),
                name => parts.push(name),
            }
        }
        let is_peer = |file: &File| file.language == from.language && file.path != from.path;
        let is_enough = |path: &str, shared: usize| match path.split('/').count() {
            depth if is_relative => {
                shared == parts.len() && depth == shared + usize::from(import.ends_with('/'))
            }
            // A top folder such as `src` has no part in names.
            depth if shared > 1 || depth <= shared + 1 => true,
            _ => {
                parts.len() == 1
                    && (Path::new(from.path).starts_with(folder(path))
                        || from.path.starts_with(&format!("{}.", folder(path))))
            }
        };
        let Found {
            mut files,
            parts: shared,
        } = if import.ends_with('/') {
            let peers = self
                .files
                .iter()
                .enumerate()
                .filter(|(_, file)| is_peer(file) && file.role != Role::Test);
            best(peers.map(|(at, file)| (at, shared_parts(folder(file.path), &parts))))
        } else {
            self.ending_with(&parts, is_peer)
        };
        files.retain(|at| shared > 0 && is_enough(self.files[*at].path, shared));
        // Of several with one name, the nearest is meant.
        let nearness = |at: usize| {
            folder(self.files[at].path)
                .split('/')
                .zip(from.path.split('/'))
                .take_while(|(a, b)| a == b)
                .count()
        };
        best(files.into_iter().map(|at| (at, nearness(at)))).files
    }
}

fn shared_parts(path: &str, parts: &[&str]) -> usize {
    path.rsplit('/')
        .zip(parts.iter().rev())
        .take_while(|(own, other)| own.eq_ignore_ascii_case(other))
        .count()
}

fn best(scored: impl Iterator<Item = (usize, usize)>) -> Found {
    let scored: Vec<_> = scored.collect();
    let parts = scored.iter().map(|(_, parts)| *parts).max().unwrap_or(0);
    Found {
        files: scored
            .into_iter()
            .filter(|(_, own)| *own == parts)
            .map(|(at, _)| at)
            .collect(),
        parts,
    }
}
