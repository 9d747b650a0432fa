//! Works out which untracked files are tracked ones that a command has moved.
//!
//! A file that was renamed keeps its identity on disk. One that was copied and deleted, or was
//! rewritten by an editor afterwards, is recognised by its contents or else by its name.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::workspace::{FileIdentity, may_hold_credentials};

/// Files that share this much of their text are versions of one file. Git uses the same share.
const MIN_SIMILARITY: f64 = 0.5;
/// More is needed if one of the two paths was changed by an earlier command.
const MIN_SIMILARITY_ACROSS_COMMANDS: f64 = 0.8;
const MAX_COMPARISONS: usize = 100_000;
const BACKUP_ENDINGS: [&str; 7] = ["~", "-e", ".backup", ".bak", ".old", ".orig", ".save"];

/// A file at one end of a possible move.
pub struct MoveEnd {
    pub path: PathBuf,
    pub identity: Option<FileIdentity>,
    /// This is `None` for a file that is empty, is too large or was not read.
    pub contents: Option<Fingerprint>,
    /// Whether the last command removed or wrote the file, as against an earlier command.
    pub is_recent: bool,
    /// Whether git would ignore the file.
    pub is_ignored: bool,
}

/// A tracked file that has got another path.
#[derive(Debug, PartialEq)]
pub struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// As much of a file's contents as it takes to compare them. Whitespace does not count.
pub struct Fingerprint {
    digest: u64,
    /// These are the hashes of each two neighbouring words.
    word_pairs: HashSet<u64>,
}

impl Fingerprint {
    /// Returns `None` for an empty file, which would look like any other empty one.
    pub fn of(contents: &[u8]) -> Option<Self> {
        let words: Vec<&[u8]> = contents
            .split(u8::is_ascii_whitespace)
            .filter(|word| !word.is_empty())
            .collect();
        (!words.is_empty()).then(|| Self {
            digest: hash(&words),
            word_pairs: words.windows(2).map(hash).collect(),
        })
    }

    fn similarity(&self, other: &Self) -> f64 {
        if self.digest == other.digest {
            return 1.0;
        }
        let shared_count = self.word_pairs.intersection(&other.word_pairs).count();
        let total_count = self.word_pairs.len() + other.word_pairs.len();
        2.0 * shared_count as f64 / total_count.max(1) as f64
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Pairs each of the removed `sources` with at most one of the untracked `targets`.
pub fn find_moves(sources: Vec<MoveEnd>, mut targets: Vec<MoveEnd>) -> Vec<Move> {
    // Of several equal targets the first is taken.
    targets.sort_by_key(|target| !target.is_recent);
    let mut pairing = Pairing {
        sources,
        targets,
        moves: Vec::new(),
    };
    pairing.pair_by(|end| end.identity);

    // Builds copy sources into ignored folders, so only a rename counts as a move to there.
    pairing.targets.retain(|target| !target.is_ignored);
    pairing.pair_by_contents();
    pairing.pair_by(|end| file_name(end).filter(|_| end.is_recent));
    pairing.moves
}

fn file_name(end: &MoveEnd) -> Option<OsString> {
    Some(end.path.file_name()?.to_owned())
}

/// Whether a file that was renamed to `to`, and replaced by another at `from`, was only set aside.
/// Editors do that to keep a backup.
pub fn is_backup(
    from: &Path,
    to: &Path,
    old: Option<&Fingerprint>,
    new: Option<&Fingerprint>,
) -> bool {
    let name = to.to_string_lossy();
    let has_backup_name = name.starts_with(&format!("{}.", from.display())) || is_local_only(to);
    let similarity = old.zip(new).map_or(0.0, |(old, new)| old.similarity(new));
    has_backup_name || similarity >= MIN_SIMILARITY
}

/// Whether a file's name shows that it is a backup or holds credentials. Such a file joins the
/// patch only if the model names it.
pub fn is_local_only(path: &Path) -> bool {
    let name = path.to_string_lossy();
    BACKUP_ENDINGS.iter().any(|ending| name.ends_with(ending)) || may_hold_credentials(path)
}

/// The moves so far, and the files that are not part of one yet.
struct Pairing {
    sources: Vec<MoveEnd>,
    targets: Vec<MoveEnd>,
    moves: Vec<Move>,
}

impl Pairing {
    /// Pairs the files that have the same `key`, in the order of their paths.
    fn pair_by<Key: Hash + Eq>(&mut self, key: impl Fn(&MoveEnd) -> Option<Key>) {
        let mut targets_by_key: HashMap<Key, Vec<&MoveEnd>> = HashMap::new();
        for target in &self.targets {
            if let Some(key) = key(target) {
                targets_by_key.entry(key).or_default().push(target);
            }
        }

        let mut pairs = Vec::new();
        for source in &self.sources {
            if let Some(targets) = key(source).and_then(|key| targets_by_key.get_mut(&key))
                && let Some(position) = targets.iter().position(|target| may_pair(source, target))
            {
                pairs.push(Move::between(source, targets.remove(position)));
            }
        }
        self.accept(pairs);
    }

    fn pair_by_contents(&mut self) {
        let digest = |end: &MoveEnd| Some(end.contents.as_ref()?.digest);
        self.pair_by(|end| digest(end).zip(file_name(end)));
        self.pair_by(digest);
        self.pair_by_similarity();
    }

    fn pair_by_similarity(&mut self) {
        let all_pairs = self
            .targets
            .iter()
            .flat_map(|target| self.sources.iter().map(move |source| (source, target)));

        let mut scored_pairs = Vec::new();
        for (source, target) in all_pairs.take(MAX_COMPARISONS) {
            let (Some(old), Some(new)) = (&source.contents, &target.contents) else {
                continue;
            };
            let min_similarity = if source.is_recent && target.is_recent {
                MIN_SIMILARITY
            } else {
                MIN_SIMILARITY_ACROSS_COMMANDS
            };
            let similarity = old.similarity(new);
            if similarity >= min_similarity && may_pair(source, target) {
                scored_pairs.push((similarity, Move::between(source, target)));
            }
        }
        scored_pairs.sort_by(|(left, _), (right, _)| right.total_cmp(left));
        self.accept(scored_pairs.into_iter().map(|(_, pair)| pair).collect());
    }

    /// Takes each of `pairs` whose files no earlier one has taken.
    fn accept(&mut self, pairs: Vec<Move>) {
        let mut taken_paths = HashSet::new();
        for pair in pairs {
            if !taken_paths.contains(&pair.from) && !taken_paths.contains(&pair.to) {
                taken_paths.extend([pair.from.clone(), pair.to.clone()]);
                self.moves.push(pair);
            }
        }
        self.sources.retain(|end| !taken_paths.contains(&end.path));
        self.targets.retain(|end| !taken_paths.contains(&end.path));
    }
}

/// The last command must have had a part in a move, and a file that was set aside has not moved.
fn may_pair(source: &MoveEnd, target: &MoveEnd) -> bool {
    let is_set_aside = is_local_only(&target.path) && !is_local_only(&source.path);
    (source.is_recent || target.is_recent) && !is_set_aside
}

impl Move {
    fn between(source: &MoveEnd, target: &MoveEnd) -> Self {
        Self {
            from: source.path.clone(),
            to: target.path.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "one two three four five six seven";
    const EDITED_TEXT: &str = "one two three four five 6 seven";

    /// A file under `out/` is ignored, and one under `earlier/` is from an earlier command.
    fn ends(files: &[(&str, &str)]) -> Vec<MoveEnd> {
        let end = |(path, text): &(&str, &str)| MoveEnd {
            path: path.into(),
            identity: None,
            contents: Fingerprint::of(text.as_bytes()),
            is_recent: !path.starts_with("earlier/"),
            is_ignored: path.starts_with("out/"),
        };
        files.iter().map(end).collect()
    }

    fn moves(sources: &[(&str, &str)], targets: &[(&str, &str)]) -> Vec<String> {
        let describe = |pair: &Move| format!("{} {}", pair.from.display(), pair.to.display());
        let moves = find_moves(ends(sources), ends(targets));
        moves.iter().map(describe).collect()
    }

    #[test]
    fn a_file_is_known_by_its_contents_or_its_name() {
        assert_eq!(moves(&[("a", TEXT)], &[("x", "x"), ("b", TEXT)]), ["a b"]);
        assert_eq!(moves(&[("a", TEXT)], &[("b", EDITED_TEXT)]), ["a b"]);
        assert_eq!(moves(&[("a", "")], &[("b", ""), ("c/a", "")]), ["a c/a"]);
        assert_eq!(
            moves(&[("a", TEXT), ("b", TEXT)], &[("c/b", TEXT), ("c/a", TEXT)]),
            ["a c/a", "b c/b"]
        );
    }

    #[test]
    fn scratch_files_and_a_builds_output_are_not_taken_for_it() {
        assert!(moves(&[("a", TEXT)], &[("b", "other text")]).is_empty());
        assert!(moves(&[("a", TEXT)], &[("earlier/a", EDITED_TEXT)]).is_empty());
        assert!(moves(&[("a", TEXT)], &[("out/a", TEXT)]).is_empty());
        assert!(moves(&[("a", TEXT)], &[("a.bak", TEXT)]).is_empty());
        assert!(moves(&[(".env.example", TEXT)], &[(".env", TEXT)]).is_empty());
        assert_eq!(
            moves(&[("a.pem", TEXT)], &[("b.pem", TEXT)]),
            ["a.pem b.pem"]
        );
        assert_eq!(
            moves(&[("a", TEXT)], &[("out/b", TEXT), ("b", TEXT)]),
            ["a b"]
        );
        assert_eq!(
            moves(&[("a", TEXT)], &[("out/a", TEXT), ("b", EDITED_TEXT)]),
            ["a b"]
        );
    }
}
