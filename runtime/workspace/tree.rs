//! An unchanging set of files: a git tree, with its submodules' files laid in.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use git2::{DiffFormat, DiffOptions, Index, IndexEntry, IndexTime, Oid, Repository};
use globset::{GlobBuilder, GlobSet};

use super::Objects;

/// Lines around each change in a diff.
pub const USUAL_CONTEXT: u32 = 3;
const FOLDER: u32 = 0o040_000;
const SUBMODULE: u32 = 0o160_000;
const DEEPEST: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Entry {
    pub blob: Oid,
    pub mode: u32,
}

impl Entry {
    pub const FILE: u32 = 0o100_644;
    pub const EXECUTABLE: u32 = 0o100_755;
    pub const LINK: u32 = 0o120_000;
}

#[derive(Clone)]
pub struct Tree {
    objects: Objects,
    id: Oid,
    files: Arc<BTreeMap<PathBuf, Entry>>,
    /// Each submodule's folder and commit.
    submodules: Arc<BTreeMap<PathBuf, Oid>>,
    /// Files that the git tree names and whose contents are not to be had.
    missing: Arc<BTreeMap<PathBuf, Entry>>,
}

impl Tree {
    pub(super) fn load(objects: &Objects, id: Oid) -> Result<Self> {
        let mut tree = Self {
            objects: objects.clone(),
            id,
            files: Arc::default(),
            submodules: Arc::default(),
            missing: Arc::default(),
        };
        tree.add_folder(&objects.git(), id, Path::new(""))?;
        Ok(tree)
    }

    /// Comparing paths is slow, and building a map from a list that is nearly sorted compares few.
    fn add_folder(&mut self, git: &Repository, id: Oid, folder: &Path) -> Result<()> {
        let mut files = Vec::new();
        self.list_folder(git, id, folder, &mut files)?;
        Arc::make_mut(&mut self.files).append(&mut files.into_iter().collect());
        Ok(())
    }

    fn list_folder(
        &mut self,
        git: &Repository,
        id: Oid,
        folder: &Path,
        files: &mut Vec<(PathBuf, Entry)>,
    ) -> Result<()> {
        ensure!(
            folder.iter().count() < DEEPEST,
            "the repository nests folders over {DEEPEST} deep"
        );
        for entry in &git.find_tree(id)? {
            let name = entry.name_bytes();
            let path = folder.join(OsStr::from_bytes(name));
            let plain = !name.contains(&b'/')
                && ![&b"."[..], b"..", b".git"]
                    .iter()
                    .any(|n| name.eq_ignore_ascii_case(n));
            ensure!(
                plain,
                "the repository holds a path that git itself refuses: {}",
                path.display()
            );
            match entry.filemode().cast_unsigned() {
                FOLDER => self.list_folder(git, entry.id(), &path, files)?,
                SUBMODULE => drop(Arc::make_mut(&mut self.submodules).insert(path, entry.id())),
                mode => files.push((
                    path,
                    Entry {
                        blob: entry.id(),
                        mode,
                    },
                )),
            }
        }
        Ok(())
    }

    /// Adds the files of the submodule at `folder`, whose commit must be in the object store.
    pub(super) fn lay_in(&mut self, folder: &Path, commit: Oid) -> Result<()> {
        let objects = self.objects.clone();
        let git = objects.git();
        let id = git.find_commit(commit)?.tree_id();
        self.add_folder(&git, id, folder)
    }

    /// Leaves out the files whose contents a partial clone lacks, and gives their paths.
    pub fn leave_out_missing(&mut self) -> Result<Vec<PathBuf>> {
        let git = self.objects.git();
        let store = git.odb()?;
        let missing =
            Arc::make_mut(&mut self.files).extract_if(.., |_, entry| !store.exists(entry.blob));
        self.missing = Arc::new(missing.collect());
        Ok(self.missing.keys().cloned().collect())
    }

    /// A file that differs in `other`, and of which one version is missing.
    pub fn unreadable_change<'a>(&'a self, other: &'a Self) -> Option<&'a PathBuf> {
        let version = |tree: &Self, path| {
            tree.entry(path)
                .or(tree.missing.get::<PathBuf>(path).copied())
        };
        self.missing
            .keys()
            .chain(other.missing.keys())
            .find(|path| version(self, *path) != version(other, *path))
    }

    pub fn id(&self) -> Oid {
        self.id
    }

    pub(super) fn objects(&self) -> &Objects {
        &self.objects
    }

    pub fn files(&self) -> &BTreeMap<PathBuf, Entry> {
        &self.files
    }

    pub(super) fn submodules(&self) -> &BTreeMap<PathBuf, Oid> {
        &self.submodules
    }

    /// The submodule that `path` lies in, if any.
    pub fn submodule_of(&self, path: &Path) -> Option<&Path> {
        self.submodules
            .keys()
            .find(|folder| path.starts_with(folder))
            .map(PathBuf::as_path)
    }

    /// The paths that are valid UTF-8. The others are kept, but no tool or plugin can name them.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().filter_map(|path| path.to_str())
    }

    /// Whether a path matches any of `globs`.
    pub fn has_any(&self, globs: &[String]) -> bool {
        let globs = glob_set(globs);
        self.paths().any(|path| globs.is_match(path))
    }

    pub fn entry(&self, path: impl AsRef<Path>) -> Option<Entry> {
        self.files.get(path.as_ref()).copied()
    }

    /// `path` as the tree spells it, in whatever letter case.
    pub fn spelling_of<'a>(&'a self, path: &'a str) -> Option<&'a str> {
        self.entry(path)
            .map(|_| path)
            .or_else(|| self.paths().find(|own| own.eq_ignore_ascii_case(path)))
    }

    pub fn size(&self, entry: Entry) -> Result<usize> {
        Ok(self.objects.git().odb()?.read_header(entry.blob)?.0)
    }

    pub(super) fn contents(&self, entry: Entry) -> Result<Vec<u8>> {
        Ok(self.objects.git().find_blob(entry.blob)?.content().to_vec())
    }

    /// The contents of a regular file of at most `limit` bytes.
    pub fn read(&self, path: impl AsRef<Path>, limit: usize) -> Option<Vec<u8>> {
        let entry = self.entry(path).filter(|entry| entry.mode != Entry::LINK)?;
        if self.size(entry).ok()? > limit {
            None
        } else {
            self.contents(entry).ok()
        }
    }

    /// Where `path` leads within this tree if it is a link, and else `path`.
    pub fn followed(&self, path: &Path) -> Option<PathBuf> {
        let Some(link) = self.entry(path).filter(|entry| entry.mode == Entry::LINK) else {
            return Some(path.into());
        };
        let mut place = path.parent()?.to_owned();
        for part in Path::new(OsStr::from_bytes(&self.contents(link).ok()?)).components() {
            match part {
                Component::Normal(name) => place.push(name),
                Component::CurDir => {}
                Component::ParentDir if place.pop() => {}
                _ => return None,
            }
        }
        Some(place)
    }

    pub fn store(&self, contents: &[u8], mode: u32) -> Result<Entry> {
        Ok(Entry {
            blob: self.objects.git().blob(contents)?,
            mode,
        })
    }

    /// This tree with files replaced, added or, for `None`, removed.
    pub fn with(
        &self,
        changes: impl IntoIterator<Item = (PathBuf, Option<Entry>)>,
    ) -> Result<Self> {
        let mut changes: Vec<_> = changes
            .into_iter()
            .filter(|(path, entry)| self.entry(path) != *entry)
            .collect();
        if changes.is_empty() {
            return Ok(self.clone());
        }
        // Removals go first, so that a file can take a folder's place.
        changes.sort_by_key(|(_, entry)| entry.is_some());
        let id = {
            let git = self.objects.git();
            let mut index = Index::new()?;
            index.read_tree(&git.find_tree(self.id)?)?;
            for (path, entry) in &changes {
                match entry {
                    Some(entry) => index.add(&index_entry(path, *entry)),
                    None => index.remove(path, 0),
                }
                .with_context(|| format!("git cannot hold {}", path.display()))?;
            }
            index.write_tree_to(&git)?
        };
        self.sibling(id)
    }

    /// The tree `id`, with this one's submodules.
    pub(super) fn sibling(&self, id: Oid) -> Result<Self> {
        let mut tree = Self::load(&self.objects, id)?;
        let laid_in = self
            .files
            .iter()
            .filter(|(path, _)| self.submodule_of(path).is_some());
        Arc::make_mut(&mut tree.files).extend(laid_in.map(|(path, entry)| (path.clone(), *entry)));
        let missing = Arc::make_mut(&mut tree.files)
            .extract_if(.., |path, entry| self.missing.get(path) == Some(entry));
        (tree.missing, tree.submodules) = (Arc::new(missing.collect()), self.submodules.clone());
        Ok(tree)
    }

    /// The sorted paths at which `other` differs.
    pub fn differences(&self, other: &Self) -> Vec<PathBuf> {
        let paths: BTreeSet<&PathBuf> = self.files.keys().chain(other.files.keys()).collect();
        paths
            .into_iter()
            .filter(|path| self.entry(path) != other.entry(path))
            .cloned()
            .collect()
    }

    /// The change from this tree to `other`, as `git apply` takes it.
    pub fn patch_to(&self, other: &Self) -> Result<Vec<u8>> {
        self.print_diff(other, DiffOptions::new().show_binary(true))
    }

    /// The same change for reading: binary files are only named.
    pub fn diff_to(&self, other: &Self, context: u32) -> Result<String> {
        Ok(String::from_utf8_lossy(
            &self.print_diff(other, DiffOptions::new().context_lines(context))?,
        )
        .into_owned())
    }

    fn print_diff(&self, other: &Self, options: &mut DiffOptions) -> Result<Vec<u8>> {
        let git = self.objects.git();
        let (old, new) = (git.find_tree(self.id)?, git.find_tree(other.id)?);
        options.old_prefix("a/").new_prefix("b/");
        let mut patch = Vec::new();
        git.diff_tree_to_tree(Some(&old), Some(&new), Some(options))?
            .print(DiffFormat::Patch, |_, _, line| {
                if matches!(line.origin(), '+' | '-' | ' ') {
                    patch.push(line.origin() as u8);
                }
                patch.extend(line.content());
                true
            })?;
        Ok(patch)
    }

    /// The files that hold a Git LFS pointer in place of their content.
    pub fn lfs_pointers(&self) -> Vec<&str> {
        let read = |path: &str, limit| self.read(path, limit).unwrap_or_default();
        let mut attributes = self.paths().filter(|path| path.ends_with(".gitattributes"));
        if !attributes
            .any(|path| String::from_utf8_lossy(&read(path, 1 << 20)).contains("filter=lfs"))
        {
            return Vec::new();
        }
        self.paths()
            .filter(|path| read(path, 1024).starts_with(b"version https://git-lfs"))
            .collect()
    }
}

fn index_entry(path: &Path, entry: Entry) -> IndexEntry {
    let never = IndexTime::new(0, 0);
    IndexEntry {
        path: path.as_os_str().as_bytes().to_vec(),
        id: entry.blob,
        mode: entry.mode,
        ctime: never,
        mtime: never,
        dev: 0,
        ino: 0,
        uid: 0,
        gid: 0,
        file_size: 0,
        flags: 0,
        flags_extended: 0,
    }
}

/// Matches any of `globs`, in which `*` stops at `/`. One that does not parse matches nothing.
pub fn glob_set(globs: &[impl AsRef<str>]) -> GlobSet {
    let parsed = globs.iter().filter_map(|glob| {
        GlobBuilder::new(glob.as_ref())
            .literal_separator(true)
            .build()
            .ok()
    });
    GlobSet::new(parsed).unwrap_or_else(|_| GlobSet::empty())
}
