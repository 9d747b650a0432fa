//! Reads from a tree's `.gitignore` files which untracked files git would ignore.
//!
//! libgit2 could tell too, but only by opening the private copy's `.git`, which commands can write.

use std::path::Path;

use globset::{GlobSet, GlobSetBuilder};

use super::attributes::to_glob;
use super::tree::Tree;

const MAX_FILE_BYTES: usize = 1 << 20;

/// The lines of a tree's `.gitignore` files, with the weakest first.
pub struct IgnoreRules {
    /// Each rule has the pattern at the same position.
    patterns: GlobSet,
    rules: Vec<Rule>,
}

struct Rule {
    is_exception: bool,
    is_for_folders: bool,
}

impl IgnoreRules {
    pub fn of_tree(tree: &Tree) -> Self {
        let paths = tree.files().keys();
        let files = paths
            .filter(|path| path.ends_with(".gitignore"))
            .filter_map(|path| {
                let bytes = tree.read(path, MAX_FILE_BYTES)?;
                Some((path.parent()?, String::from_utf8_lossy(&bytes).into_owned()))
            });
        Self::parse(files.collect())
    }

    /// Parses `files`, each of which is a folder and the text of its `.gitignore`.
    fn parse(mut files: Vec<(&Path, String)>) -> Self {
        files.sort_by_key(|(folder, _)| folder.iter().count());

        let mut patterns = GlobSetBuilder::new();
        let mut rules = Vec::new();
        for (folder, text) in &files {
            for line in text.lines().map(str::trim_end) {
                let pattern = line.strip_prefix('!').unwrap_or(line).trim_end_matches('/');
                if !pattern.is_empty()
                    && !line.starts_with('#')
                    && let Some(glob) = to_glob(folder, pattern)
                {
                    patterns.add(glob);
                    rules.push(Rule {
                        is_exception: line.starts_with('!'),
                        is_for_folders: line.ends_with('/'),
                    });
                }
            }
        }
        Self {
            patterns: patterns.build().unwrap_or_default(),
            rules,
        }
    }

    pub fn ignores(&self, file: &Path) -> bool {
        self.ignores_entry(file, false)
    }

    pub fn ignores_folder(&self, folder: &Path) -> bool {
        self.ignores_entry(folder, true)
    }

    /// No exception brings back a file in an ignored folder, as in git.
    fn ignores_entry(&self, entry: &Path, is_folder: bool) -> bool {
        let mut paths = entry.ancestors().filter(|path| path.file_name().is_some());
        paths.any(|path| {
            let positions = self.patterns.matches(path).into_iter();
            let strongest_rule = positions
                .map(|position| &self.rules[position])
                .rfind(|rule| !rule.is_for_folders || is_folder || path != entry);
            strongest_rule.is_some_and(|rule| !rule.is_exception)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rule_of_the_deepest_file_decides() {
        let rules = IgnoreRules::parse(vec![
            (Path::new("docs"), "!*.log\n".into()),
            (Path::new(""), "# a\n*.log\nout/\n!out/kept\n/top\n".into()),
        ]);

        for path in ["a.log", "src/a.log", "src/out/a", "out/kept", "top/a"] {
            assert!(rules.ignores(Path::new(path)), "{path}");
        }
        for path in ["docs/a.log", "out", "src/top", "# a"] {
            assert!(!rules.ignores(Path::new(path)), "{path}");
        }
        assert!(rules.ignores_folder(Path::new("out")));
    }
}
