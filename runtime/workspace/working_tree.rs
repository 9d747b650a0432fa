//! Reads the user's uncommitted work into the tree that `git add --all` would commit.
//!
//! Git itself does the reading, on a copy of the user's index. It is never allowed to start a
//! program that the clone configures, because that would run outside the sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use git2::Oid;

use super::checkout::Checkout;
use super::git_program::{GitProgram, TemporaryIndex, path_list, to_path};
use super::objects::ObjectStore;
use super::tree::Tree;
use super::untracked::Omission;
use crate::failure::FailureKind;
use crate::text;

/// What the user's working tree holds.
pub struct WorkingTree {
    /// This has no files of submodules yet.
    pub tree: Tree,
    /// These untracked paths are not in `tree`, although git does not ignore them.
    pub left_out: BTreeMap<Omission, Vec<PathBuf>>,
    /// Git has these files marked as conflicted. They are in `tree` as they are on disk.
    pub conflicts: Vec<PathBuf>,
}

/// How the working tree differs from the index.
#[derive(Default)]
struct Differences {
    /// These files are edited, new or conflicted.
    changed: BTreeSet<PathBuf>,
    deleted: Vec<PathBuf>,
    conflicts: Vec<PathBuf>,
}

/// Writes the working tree of `checkout` to `objects`, and leaves the clone as it is.
pub fn read_working_tree(
    git: &GitProgram,
    objects: &ObjectStore,
    checkout: &Checkout,
) -> Result<WorkingTree> {
    if checkout.git().is_bare() {
        return Err(FailureKind::Usage.error(
            format!("{} has no working tree", checkout.root().display()),
            "Pass --path with an ordinary clone, or name a revision with `verify --head`.",
        ));
    }
    let index = IndexCopy::new(git, objects, checkout)?;
    index.refresh()?;
    let mut differences = index.differences()?;

    let mut left_out: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let mut new_files = BTreeSet::new();
    for path in index.untracked_paths()? {
        if let Some(omission) = Omission::of(checkout.root(), &path) {
            left_out.entry(omission).or_default().push(path);
        } else {
            new_files.insert(path);
        }
    }
    differences.changed.extend(new_files.iter().cloned());

    // Without its filter, git cannot compare such a file with what it stores for it. The file can
    // be taken only if it is untouched since the user staged it.
    let mut filtered_files = index.filtered_files(&differences.changed)?;
    if !filtered_files.is_empty() {
        differences
            .changed
            .retain(|path| !filtered_files.contains_key(path));
        let touched_files = IndexCopy::new(git, objects, checkout)?.touched_files()?;
        filtered_files.retain(|path, _| {
            new_files.contains(path) || touched_files.contains(path) || index.predates(path)
        });
        refuse_filtered_files(&filtered_files)?;
    }

    Ok(WorkingTree {
        tree: Tree::load(objects, index.stage(&differences)?)?,
        left_out,
        conflicts: differences.conflicts,
    })
}

/// Fails if there are any `files`, each of which comes with the name of its filter.
fn refuse_filtered_files(files: &BTreeMap<PathBuf, String>) -> Result<()> {
    let Some((path, filter)) = files.first_key_value() else {
        return Ok(());
    };
    let path = path.display();
    let others = text::and_more(files.len() - 1);
    Err(FailureKind::Usage.error(
        format!(
            "git stores {path}{others} through the filter `{filter}`, \
             which Patchproof does not run"
        ),
        format!("Stage such files first, as with `git add {path}`."),
    ))
}

/// A copy of the user's index, for which git's filters are switched off.
struct IndexCopy<'a> {
    index: TemporaryIndex,
    checkout: &'a Checkout,
    /// These are the names of the filters that git's settings define.
    filters: BTreeSet<Vec<u8>>,
    /// This is when git wrote the user's index, as seconds and nanoseconds.
    written_at: (i64, i64),
}

impl<'a> IndexCopy<'a> {
    fn new(git: &GitProgram, objects: &ObjectStore, checkout: &'a Checkout) -> Result<Self> {
        let mut copy = Self {
            index: TemporaryIndex::for_checkout(git, objects, checkout)?,
            checkout,
            filters: BTreeSet::new(),
            written_at: (0, 0),
        };
        copy.switch_off_programs()?;

        let mut original = match File::open(checkout.git().path().join("index")) {
            // A clone that has never checked anything out has no index.
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(copy),
            result => result?,
        };
        let metadata = original.metadata()?;
        let mut file = File::create(copy.index.file())?;
        io::copy(&mut original, &mut file)?;
        // Git tells by this time which files are too recent for their own times to be trusted.
        file.set_modified(metadata.modified()?)?;
        copy.written_at = (metadata.mtime(), metadata.mtime_nsec());
        Ok(copy)
    }

    /// Overrides each filter and each hook that git's settings define.
    fn switch_off_programs(&mut self) -> Result<()> {
        let list_keys = ["config", "-z", "--list", "--name-only"];
        for key in self.index.list(&list_keys, b"")? {
            if let Some(filter) = subsection(&key, "filter.", ".clean")
                .or_else(|| subsection(&key, "filter.", ".process"))
            {
                self.filters.insert(filter.into());
                self.index.configure(&key, "")?;
            } else if subsection(&key, "filter.", ".required").is_some() {
                self.index.configure(&key, "false")?;
            } else if let Some(hook) = subsection(&key, "hook.", ".command") {
                let key = [b"hook.", hook, b".enabled"].concat();
                self.index.configure(&key, "false")?;
            }
        }
        Ok(())
    }

    /// Notes which files still have their staged contents, although their times have changed.
    fn refresh(&self) -> Result<()> {
        let arguments = [
            "update-index",
            "-q",
            "--unmerged",
            "--ignore-submodules",
            "--refresh",
        ];
        self.index.run(&arguments, b"").map(drop)
    }

    /// Compares the tracked files with the index.
    fn differences(&self) -> Result<Differences> {
        // Looking for edits inside a submodule would run git there, with that clone's filters.
        let arguments = ["diff-files", "-z", "--raw", "--ignore-submodules=dirty"];
        let fields = self.index.list(&arguments, b"")?;

        let mut differences = Differences::default();
        // A summary reads ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS".
        for [summary, path] in fields.as_chunks().0 {
            let path = to_path(path);
            match summary.last() {
                // A submodule whose folder is missing has only not been checked out.
                Some(b'D') if summary.starts_with(b":160000") => {}
                Some(b'D') => differences.deleted.push(path),
                Some(b'U') => {
                    differences.conflicts.push(path.clone());
                    differences.changed.insert(path);
                }
                _ => {
                    differences.changed.insert(path);
                }
            }
        }
        Ok(differences)
    }

    /// Lists the tracked files whose size or times are not as the index records them.
    fn touched_files(self) -> Result<BTreeSet<PathBuf>> {
        // Git compares the contents of no file that is older than the index.
        const ONE_DAY: Duration = Duration::from_secs(24 * 60 * 60);
        if let Ok(file) = File::options().write(true).open(self.index.file()) {
            file.set_modified(SystemTime::now() + ONE_DAY)?;
        }
        Ok(self.differences()?.changed)
    }

    /// Whether the user's index is older than the last change to `path`. This notices an edit
    /// within the second in which the file was staged, which git's comparison of times may not.
    fn predates(&self, path: &Path) -> bool {
        fs::symlink_metadata(self.checkout.root().join(path))
            .is_ok_and(|file| self.written_at < (file.ctime(), file.ctime_nsec()))
    }

    fn untracked_paths(&self) -> Result<Vec<PathBuf>> {
        let arguments = ["ls-files", "-z", "--others", "--exclude-standard"];
        let fields = self.index.list(&arguments, b"")?;
        Ok(fields.iter().map(|field| to_path(field)).collect())
    }

    /// Returns the regular files among `paths` that git would filter, each with its filter's name.
    fn filtered_files(&self, paths: &BTreeSet<PathBuf>) -> Result<BTreeMap<PathBuf, String>> {
        let arguments = ["check-attr", "-z", "--stdin", "filter"];
        let fields = self.index.list(&arguments, &path_list(paths))?;

        let mut files = BTreeMap::new();
        for [path, _attribute, filter] in fields.as_chunks().0 {
            if !self.filters.contains(filter) {
                continue;
            }
            let path = to_path(path);
            let metadata = fs::symlink_metadata(self.checkout.root().join(&path));
            if metadata.is_ok_and(|metadata| metadata.is_file()) {
                files.insert(path, String::from_utf8_lossy(filter).into_owned());
            }
        }
        Ok(files)
    }

    /// Stages `differences`, and returns the id of the resulting tree.
    fn stage(&self, differences: &Differences) -> Result<Oid> {
        let remove = ["update-index", "--force-remove", "-z", "--stdin"];
        self.index.run(&remove, &path_list(&differences.deleted))?;

        let add = [
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
        ];
        self.index.run(&add, &path_list(&differences.changed))?;
        self.index.write_tree()
    }
}

/// Returns the middle of a `key` of git's settings, such as `lfs` in `filter.lfs.clean`.
fn subsection<'a>(key: &'a [u8], prefix: &str, suffix: &str) -> Option<&'a [u8]> {
    key.strip_prefix(prefix.as_bytes())?
        .strip_suffix(suffix.as_bytes())
}
