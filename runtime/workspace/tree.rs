//! Represents one version of a repository's files.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use git2::{DiffOptions, Oid, Repository};

use super::attributes::Attributes;
use super::conversion::Conversion;
use super::entry::{FileChange, TreeEntry};
use super::git_tree;
use super::glob::glob_set;
use super::objects::ObjectStore;

/// A diff shows this many unchanged lines around each change, as git does by default.
pub const DEFAULT_CONTEXT_LINES: u32 = 3;

const MAX_GITATTRIBUTES_BYTES: usize = 1 << 20;
const MAX_LFS_POINTER_BYTES: usize = 1024;

/// One version of a repository's files: a git tree, plus the files of any loaded submodules.
///
/// The contents are in the object store, not in a folder, and cloning a tree is cheap. An edit
/// makes a new tree and leaves this one as it is.
#[derive(Clone)]
pub struct Tree {
    objects: ObjectStore,
    id: Oid,
    files: Arc<BTreeMap<PathBuf, TreeEntry>>,
    /// This maps each submodule's folder to its commit.
    submodules: Arc<BTreeMap<PathBuf, Oid>>,
    /// The git tree names these files, but a partial clone lacks their contents.
    missing_files: Arc<BTreeMap<PathBuf, TreeEntry>>,
    /// The `.gitattributes` files are parsed when they are first needed.
    attributes: Arc<OnceLock<Attributes>>,
}

impl Tree {
    /// Loads the files of `commit`, without those of its submodules.
    pub fn of_commit(objects: &ObjectStore, commit: Oid) -> Result<Self> {
        let id = objects.git().find_commit(commit)?.tree_id();
        Self::load(objects, id)
    }

    /// Loads the files of the tree object `id`, without those of its submodules.
    pub(super) fn load(objects: &ObjectStore, id: Oid) -> Result<Self> {
        let mut tree = Self {
            objects: objects.clone(),
            id,
            files: Arc::default(),
            submodules: Arc::default(),
            missing_files: Arc::default(),
            attributes: Arc::default(),
        };
        tree.add_folder(&objects.git(), id, Path::new(""))?;
        Ok(tree)
    }

    /// Loads the tree object `id`, which is an edited version of this tree. It inherits this tree's
    /// submodules with their files, and leaves out the same missing files.
    pub(super) fn load_derived(&self, id: Oid) -> Result<Self> {
        let mut tree = Self::load(&self.objects, id)?;
        let files = Arc::make_mut(&mut tree.files);

        for (path, entry) in self.files.iter() {
            if self.submodule_of(path).is_some() {
                files.insert(path.clone(), *entry);
            }
        }
        let still_missing = files.extract_if(.., |path, entry| {
            self.missing_files.get(path) == Some(entry)
        });

        tree.missing_files = Arc::new(still_missing.collect());
        tree.submodules = self.submodules.clone();
        Ok(tree)
    }

    /// Adds the files of the submodule at `folder`, whose `commit` must be in the object store.
    pub(super) fn add_submodule_files(&mut self, folder: &Path, commit: Oid) -> Result<()> {
        let objects = self.objects.clone();
        let git = objects.git();
        let id = git.find_commit(commit)?.tree_id();
        self.add_folder(&git, id, folder)
    }

    fn add_folder(&mut self, git: &Repository, id: Oid, folder: &Path) -> Result<()> {
        let mut listed_files = Vec::new();
        let submodules = Arc::make_mut(&mut self.submodules);
        git_tree::list(git, id, folder, &mut listed_files, submodules)?;

        // Comparing paths is slow. Building a map from a nearly sorted list needs far fewer
        // comparisons than inserting the files one at a time.
        let mut new_files: BTreeMap<_, _> = listed_files.into_iter().collect();
        Arc::make_mut(&mut self.files).append(&mut new_files);
        self.attributes = Arc::default();
        Ok(())
    }

    /// Leaves out the files whose contents a partial clone lacks, and returns their paths.
    pub fn leave_out_missing(&mut self) -> Result<Vec<PathBuf>> {
        let git = self.objects.git();
        let database = git.odb()?;
        let files = Arc::make_mut(&mut self.files);
        let missing_files = files.extract_if(.., |_, entry| !database.exists(entry.blob));

        self.missing_files = Arc::new(missing_files.collect());
        Ok(self.missing_files.keys().cloned().collect())
    }

    /// Finds a file that differs between this tree and `other`, and whose contents are missing on
    /// at least one side. Such a change cannot be tested.
    pub fn unreadable_change<'a>(&'a self, other: &'a Self) -> Option<&'a PathBuf> {
        self.missing_files
            .keys()
            .chain(other.missing_files.keys())
            .find(|path| self.entry_even_if_missing(path) != other.entry_even_if_missing(path))
    }

    fn entry_even_if_missing(&self, path: &Path) -> Option<TreeEntry> {
        self.entry(path).or(self.missing_files.get(path).copied())
    }

    /// Returns the id of the git tree object, which a commit of these files would point to.
    pub fn id(&self) -> Oid {
        self.id
    }

    pub(super) fn objects(&self) -> &ObjectStore {
        &self.objects
    }

    /// Returns every file and link, by its path from the repository's root.
    pub fn files(&self) -> &BTreeMap<PathBuf, TreeEntry> {
        &self.files
    }

    pub(super) fn submodules(&self) -> &BTreeMap<PathBuf, Oid> {
        &self.submodules
    }

    /// Returns the folder of the outermost submodule that `path` lies in, if there is one.
    pub fn submodule_of(&self, path: &Path) -> Option<&Path> {
        self.submodules
            .keys()
            .find(|folder| path.starts_with(folder))
            .map(PathBuf::as_path)
    }

    /// Lists the paths that are valid UTF-8. Other files stay in the tree, but no tool or plugin
    /// can name them.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.keys().filter_map(|path| path.to_str())
    }

    /// Whether any path matches any of the glob `patterns`.
    pub fn has_path_matching(&self, patterns: &[String]) -> bool {
        let globs = glob_set(patterns);
        self.paths().any(|path| globs.is_match(path))
    }

    pub fn entry(&self, path: impl AsRef<Path>) -> Option<TreeEntry> {
        self.files.get(path.as_ref()).copied()
    }

    /// Finds `path` in any letter case, and returns it as the tree spells it. An exact match wins.
    pub fn find_ignoring_case<'a>(&'a self, path: &'a str) -> Option<&'a str> {
        if self.entry(path).is_some() {
            return Some(path);
        }
        self.paths()
            .find(|candidate| candidate.eq_ignore_ascii_case(path))
    }

    /// Returns a file's size in bytes, without reading its contents.
    pub fn size(&self, entry: TreeEntry) -> Result<usize> {
        let (size, _) = self.objects.git().odb()?.read_header(entry.blob)?;
        Ok(size)
    }

    pub fn contents(&self, entry: TreeEntry) -> Result<Vec<u8>> {
        Ok(self.objects.git().find_blob(entry.blob)?.content().to_vec())
    }

    /// Returns a file's contents, unless it is absent, is a link, or is larger than `max_bytes`.
    pub fn read(&self, path: impl AsRef<Path>, max_bytes: usize) -> Option<Vec<u8>> {
        let entry = self.entry(path)?;
        if entry.mode == TreeEntry::LINK || self.size(entry).ok()? > max_bytes {
            return None;
        }
        self.contents(entry).ok()
    }

    /// Calls `inspect` with the contents of each of `paths` on all cores, and returns the results
    /// in the same order. A file that cannot be read gives `None`.
    pub fn inspect_in_parallel<R: Send>(
        &self,
        paths: &[&Path],
        inspect: impl Fn(&[u8]) -> R + Sync,
    ) -> Vec<Option<R>> {
        let entries: Vec<_> = paths.iter().map(|path| self.entry(path)).collect();
        self.objects.read_in_parallel(&entries, |reader, entry| {
            reader.with_contents(entry.as_ref()?.blob, &inspect)
        })
    }

    /// Returns the target of the link at `path`, or `path` itself if it is not a link. Only one
    /// link is followed, and a target outside the tree gives `None`.
    pub fn follow_link(&self, path: &Path) -> Option<PathBuf> {
        let link = match self.entry(path) {
            Some(entry) if entry.mode == TreeEntry::LINK => entry,
            _ => return Some(path.into()),
        };

        let mut resolved = path.parent()?.to_owned();
        let target = self.contents(link).ok()?;
        for component in Path::new(OsStr::from_bytes(&target)).components() {
            match component {
                Component::Normal(name) => resolved.push(name),
                Component::CurDir => {}
                Component::ParentDir => {
                    let was_at_root = !resolved.pop();
                    if was_at_root {
                        return None;
                    }
                }
                Component::RootDir | Component::Prefix(_) => return None,
            }
        }
        Some(resolved)
    }

    /// Writes `contents` to the object store, and returns an entry to pass to
    /// [`Self::with_changes`]. The tree itself does not change.
    pub fn write_blob(&self, contents: &[u8], mode: u32) -> Result<TreeEntry> {
        let blob = self.objects.git().blob(contents)?;
        Ok(TreeEntry { blob, mode })
    }

    /// Works like [`Self::write_blob`] for the `contents` that `path` has in a working tree, and
    /// undoes its [`Self::conversion`] first.
    pub(super) fn write_checked_out(
        &self,
        path: &Path,
        contents: Vec<u8>,
        mode: u32,
    ) -> Result<TreeEntry> {
        let conversion = self.conversion(path);
        if conversion.is_none() {
            return self.write_blob(&contents, mode);
        }

        let old_contents = self.read(path, usize::MAX).unwrap_or_default();
        // A blob that was committed before its attributes would not survive the round trip.
        if let Some(TreeEntry { blob, .. }) = self.entry(path)
            && conversion.check_out(blob, old_contents.clone()) == contents
        {
            return self.write_blob(&old_contents, mode);
        }
        self.write_blob(&conversion.check_in(&old_contents, contents), mode)
    }

    /// Returns how git converts the regular file at `path` when it checks this tree out.
    pub(super) fn conversion(&self, path: &Path) -> Conversion {
        let attributes = self
            .attributes
            .get_or_init(|| Attributes::parse(self.attribute_files().collect()));
        attributes.conversion(path, self.submodule_of(path).unwrap_or(Path::new("")))
    }

    /// Returns the folder and the text of each `.gitattributes`.
    fn attribute_files(&self) -> impl Iterator<Item = (&Path, String)> {
        let paths = self.files.keys();
        paths
            .filter(|path| path.ends_with(".gitattributes"))
            .filter_map(|path| {
                let bytes = self.read(path, MAX_GITATTRIBUTES_BYTES)?;
                Some((path.parent()?, String::from_utf8_lossy(&bytes).into_owned()))
            })
    }

    /// Returns a new tree in which each changed path has its new entry, or is removed for `None`.
    pub fn with_changes(&self, changes: impl IntoIterator<Item = FileChange>) -> Result<Self> {
        let mut changes: Vec<_> = changes
            .into_iter()
            .filter(|(path, entry)| self.entry(path) != *entry)
            .collect();
        if changes.is_empty() {
            return Ok(self.clone());
        }

        // Removals go first, so that a file can take the place of a folder.
        changes.sort_by_key(|(_, entry)| entry.is_some());
        let id = git_tree::write_changed(&self.objects.git(), self.id, &changes)?;
        self.load_derived(id)
    }

    /// Returns the sorted paths of the files that `other` adds, removes or changes.
    pub fn changed_paths(&self, other: &Self) -> Vec<PathBuf> {
        let all_paths: BTreeSet<&PathBuf> = self.files.keys().chain(other.files.keys()).collect();
        all_paths
            .into_iter()
            .filter(|path| self.entry(path) != other.entry(path))
            .cloned()
            .collect()
    }

    /// Returns the folders of the submodules that `other` adds, removes or moves to another commit.
    pub fn changed_submodules(&self, other: &Self) -> Vec<PathBuf> {
        let folders = BTreeSet::from_iter(self.submodules.keys().chain(other.submodules.keys()));
        folders
            .into_iter()
            .filter(|folder| self.submodules.get(*folder) != other.submodules.get(*folder))
            .cloned()
            .collect()
    }

    /// Returns whether this tree has a submodule at `folder`, and none of its files.
    pub fn lacks_submodule_files(&self, folder: &Path) -> bool {
        let has_files = self.files.keys().any(|path| path.starts_with(folder));
        self.submodules.contains_key(folder) && !has_files
    }

    /// Returns the change from this tree to `other` as a patch for `git apply`, binary files
    /// included.
    pub fn patch_to(&self, other: &Self) -> Result<Vec<u8>> {
        let mut options = DiffOptions::new();
        options.show_binary(true);
        git_tree::diff(&self.objects.git(), self.id, other.id, &mut options)
    }

    /// Returns the change from this tree to `other` as text for a person or a model to read. Binary
    /// files are only named.
    pub fn diff_to(&self, other: &Self, context_lines: u32) -> Result<String> {
        let mut options = DiffOptions::new();
        options.context_lines(context_lines);
        let diff = git_tree::diff(&self.objects.git(), self.id, other.id, &mut options)?;
        Ok(String::from_utf8_lossy(&diff).into_owned())
    }

    /// Lists the files that hold a Git LFS pointer instead of their real contents.
    pub fn lfs_pointers(&self) -> Vec<&str> {
        // Looking at every file is slow, so first check that the repository uses LFS at all.
        if !self.uses_lfs() {
            return Vec::new();
        }

        let is_pointer = |path: &&str| {
            let contents = self.read(path, MAX_LFS_POINTER_BYTES).unwrap_or_default();
            contents.starts_with(b"version https://git-lfs")
        };
        self.paths().filter(is_pointer).collect()
    }

    fn uses_lfs(&self) -> bool {
        self.attribute_files()
            .any(|(_, text)| text.contains("filter=lfs"))
    }
}
