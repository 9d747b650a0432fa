//! Finds the files that a partial path means, such as an import or a path quoted in an issue.
//!
//! The runtime knows no language's rules for imports. It matches paths from the end instead:
//! `pkg/util` means the files whose paths end with the most of those parts.

use std::collections::BTreeSet;
use std::path::Path;

use foldhash::HashMap;

use super::index::{IndexedFile, Role};

/// Looks files up by the end of their paths. Its results are indexes into the list of files that it
/// was made with.
pub struct PathResolver<'a> {
    files: &'a [IndexedFile<'a>],
    /// The keys are file names without their extensions, in lower case.
    files_by_stem: HashMap<String, Vec<usize>>,
}

/// The files whose paths have the most parts in common with another path.
#[derive(Default)]
pub struct BestMatches {
    pub file_indexes: Vec<usize>,
    /// How many parts each of those files has in common with it.
    pub shared_parts: usize,
}

/// An import, split into the parts of a path.
struct ImportPath<'a> {
    /// For a relative import, these start at the repository's root.
    parts: Vec<&'a str>,
    is_relative: bool,
    /// Whether it means all the files in a folder.
    is_folder: bool,
}

/// Returns a file's name without its extension.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Returns the path of a file's folder, which is empty for the root.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl<'a> PathResolver<'a> {
    pub fn new(files: &'a [IndexedFile<'a>]) -> Self {
        let mut files_by_stem: HashMap<String, Vec<usize>> = HashMap::default();
        for (file_index, file) in files.iter().enumerate() {
            let key = stem(file.path).to_ascii_lowercase();
            files_by_stem.entry(key).or_default().push(file_index);
        }
        Self {
            files,
            files_by_stem,
        }
    }

    /// Finds the files whose paths end with the most of `parts`, among those that `is_eligible`
    /// accepts. The last part is a file name without its extension. Case is ignored.
    pub fn find_by_suffix(
        &self,
        parts: &[&str],
        is_eligible: impl Fn(&IndexedFile) -> bool,
    ) -> BestMatches {
        let mut matches = BestMatches::default();
        let Some((name, folders)) = parts.split_last() else {
            return matches;
        };
        let Some(file_indexes) = self.files_by_stem.get(&name.to_ascii_lowercase()) else {
            return matches;
        };

        for &file_index in file_indexes {
            let file = &self.files[file_index];
            if is_eligible(file) {
                let shared_folders = common_suffix_len(folder(file.path), folders);
                matches.consider(file_index, shared_folders + 1);
            }
        }
        matches
    }

    /// Returns the files that the imports of `importer` mean, sorted and without duplicates.
    /// `wit/context.wit` describes the form in which extractors report imports.
    pub fn resolve_imports(&self, importer: &IndexedFile, imports: &[String]) -> Vec<usize> {
        let file_indexes: BTreeSet<usize> = imports
            .iter()
            .flat_map(|import| self.resolve_import(importer, import))
            .collect();
        file_indexes.into_iter().collect()
    }

    fn resolve_import(&self, importer: &IndexedFile, import: &str) -> Vec<usize> {
        let import = ImportPath::parse(import, importer.path);
        let is_importable =
            |file: &IndexedFile| file.extractor == importer.extractor && file.path != importer.path;

        let matches = if import.is_folder {
            self.find_by_folder(&import.parts, |file| {
                is_importable(file) && file.role != Role::Test
            })
        } else {
            self.find_by_suffix(&import.parts, is_importable)
        };
        if matches.shared_parts == 0 {
            return Vec::new();
        }

        // If several files match equally well, the import means the nearest to the importer.
        let mut nearest_matches = BestMatches::default();
        for file_index in matches.file_indexes {
            let path = self.files[file_index].path;
            if import.can_mean(path, matches.shared_parts, importer.path) {
                nearest_matches
                    .consider(file_index, common_prefix_len(folder(path), importer.path));
            }
        }
        nearest_matches.file_indexes
    }

    /// Finds the files whose folders end with the most of `parts`.
    fn find_by_folder(
        &self,
        parts: &[&str],
        is_eligible: impl Fn(&IndexedFile) -> bool,
    ) -> BestMatches {
        let mut matches = BestMatches::default();
        for (file_index, file) in self.files.iter().enumerate() {
            if is_eligible(file) {
                matches.consider(file_index, common_suffix_len(folder(file.path), parts));
            }
        }
        matches
    }
}

impl BestMatches {
    /// Adds a file that ties with the best so far, or starts afresh with one that is better.
    fn consider(&mut self, file_index: usize, shared_parts: usize) {
        if shared_parts > self.shared_parts {
            self.shared_parts = shared_parts;
            self.file_indexes.clear();
        }
        if shared_parts == self.shared_parts {
            self.file_indexes.push(file_index);
        }
    }
}

impl<'a> ImportPath<'a> {
    fn parse(import: &'a str, importer_path: &'a str) -> Self {
        let is_relative = import.starts_with("./") || import.starts_with("../");
        let start_folder = if is_relative {
            folder(importer_path)
        } else {
            ""
        };

        let mut parts = Vec::new();
        for part in start_folder.split('/').chain(import.split('/')) {
            match part {
                "" | "." => {}
                ".." => {
                    parts.pop();
                }
                name => parts.push(name),
            }
        }

        Self {
            parts,
            is_relative,
            is_folder: import.ends_with('/'),
        }
    }

    /// Whether matching `shared_parts` parts is enough to believe that this import means `path`,
    /// and not a library's module with the same name.
    fn can_mean(&self, path: &str, shared_parts: usize, importer_path: &str) -> bool {
        let depth = path.split('/').count();

        // A relative import spells out the whole path, except for the names of a folder's files.
        if self.is_relative {
            let expected_depth = shared_parts + usize::from(self.is_folder);
            return shared_parts == self.parts.len() && depth == expected_depth;
        }

        // Two matching parts are no coincidence. One is enough near the root, since imports leave
        // out a top folder such as `src`.
        let is_near_root = depth <= shared_parts + 1;
        if shared_parts > 1 || is_near_root {
            return true;
        }

        // Deeper down, a bare name can only mean a file in one of the importer's folders, or a
        // submodule in a folder that is named after the importer.
        if self.parts.len() != 1 {
            return false;
        }
        let target_folder = folder(path);
        Path::new(importer_path).starts_with(target_folder)
            || importer_path.starts_with(&format!("{target_folder}."))
    }
}

/// Counts the parts at the end of `path` that equal those at the end of `parts`, ignoring case.
fn common_suffix_len(path: &str, parts: &[&str]) -> usize {
    path.rsplit('/')
        .zip(parts.iter().rev())
        .take_while(|(left, right)| left.eq_ignore_ascii_case(right))
        .count()
}

/// Counts the parts with which both paths start.
fn common_prefix_len(left_path: &str, right_path: &str) -> usize {
    left_path
        .split('/')
        .zip(right_path.split('/'))
        .take_while(|(left, right)| left == right)
        .count()
}
