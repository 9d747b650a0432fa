//! A folder of files, wherever it is: in this executable, on disk, in a git tree, or unpacked in memory.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use include_dir::Dir;

use crate::workspace::{Entry, Files, Tree};

pub const LARGEST_FILE: usize = 64 << 20;
const DOCUMENT: &str = "SKILL.md";
const MOST_WALKED: usize = 50_000;
/// No part of a skill.
const BY_PRODUCTS: [&str; 4] = [".git", "node_modules", "__pycache__", "__MACOSX"];

/// Each file by its path, with its contents and git's mode for it.
pub type Contents = BTreeMap<String, (Vec<u8>, u32)>;

#[derive(Clone)]
pub enum Root {
    Embedded(&'static Dir<'static>),
    Disk(PathBuf),
    Git(Tree),
    Memory(Arc<Contents>),
}

#[derive(Clone)]
pub struct Folder {
    root: Root,
    path: PathBuf,
}

impl Folder {
    pub fn new(root: Root) -> Self {
        Self {
            root,
            path: PathBuf::new(),
        }
    }

    pub fn inside(&self, path: impl AsRef<Path>) -> Self {
        Self {
            root: self.root.clone(),
            path: self.path.join(path),
        }
    }

    /// For messages.
    pub fn place(&self) -> PathBuf {
        match &self.root {
            Root::Disk(root) => root.join(&self.path),
            _ => self.path.clone(),
        }
    }

    /// A regular file within this folder. No `..` or link leads out of it.
    pub fn read(&self, name: &str) -> Option<Cow<'static, [u8]>> {
        let path = self.path.join(name);
        match &self.root {
            _ if name.starts_with('/') || name.split('/').any(|part| part == "..") => None,
            Root::Embedded(root) => root.get_file(path).map(|file| file.contents().into()),
            Root::Git(tree) => tree.read(path, LARGEST_FILE).map(Cow::Owned),
            Root::Memory(files) => files
                .get(path.to_str()?)
                .map(|(bytes, _)| bytes.clone().into()),
            Root::Disk(_) => {
                let files = Files::open(&self.place()).ok()?;
                files
                    .read(&files.resolve(name).ok()?, LARGEST_FILE as u64)
                    .ok()
                    .map(Cow::Owned)
            }
        }
    }

    /// Its SKILL.md, in any letter case.
    pub fn document(&self) -> Option<Cow<'static, [u8]>> {
        let spelt_otherwise = || {
            self.files()
                .ok()?
                .into_keys()
                .find(|path| path.eq_ignore_ascii_case(DOCUMENT))
        };
        self.read(DOCUMENT)
            .or_else(|| self.read(&spelt_otherwise()?))
    }

    /// The sorted names of the folders in it.
    pub fn subfolders(&self) -> BTreeSet<String> {
        let name = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
        match &self.root {
            Root::Embedded(root) => root
                .dirs()
                .filter_map(|folder| name(folder.path()))
                .collect(),
            Root::Disk(_) => {
                let paths = fs::read_dir(self.place())
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path());
                paths
                    .filter(|path| path.is_dir())
                    .filter_map(|path| name(&path))
                    .collect()
            }
            _ => self
                .files()
                .into_iter()
                .flatten()
                .filter_map(|(path, _)| Some(path.split_once('/')?.0.to_owned()))
                .collect(),
        }
    }

    /// Every file beneath it, with its mode. Links are listed and not followed.
    pub fn files(&self) -> Result<BTreeMap<String, u32>> {
        let own = |(path, mode): (&Path, u32)| {
            Some((
                path.strip_prefix(&self.path).ok()?.to_str()?.to_owned(),
                mode,
            ))
        };
        let mut files: BTreeMap<String, u32> = match &self.root {
            Root::Embedded(root) => {
                let files = root.get_dir(&self.path).into_iter().flat_map(Dir::files);
                files
                    .filter_map(|file| own((file.path(), Entry::FILE)))
                    .collect()
            }
            Root::Git(tree) => {
                let beneath = tree
                    .files()
                    .range(self.path.clone()..)
                    .take_while(|(path, _)| path.starts_with(&self.path));
                beneath
                    .filter_map(|(path, entry)| own((path, entry.mode)))
                    .collect()
            }
            Root::Memory(files) => files
                .iter()
                .filter_map(|(path, (_, mode))| own((Path::new(path), *mode)))
                .collect(),
            Root::Disk(_) => walk(&self.place())?,
        };
        files.retain(|path, _| !path.split('/').any(is_by_product));
        Ok(files)
    }
}

pub fn is_document(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case(DOCUMENT))
}

fn is_by_product(name: &str) -> bool {
    BY_PRODUCTS
        .iter()
        .any(|known| name.eq_ignore_ascii_case(known))
}

fn walk(root: &Path) -> Result<BTreeMap<String, u32>> {
    let (mut files, mut folders, mut seen) = (BTreeMap::new(), vec![String::new()], 0);
    while let Some(folder) = folders.pop() {
        let place = root.join(&folder);
        for entry in
            fs::read_dir(&place).with_context(|| format!("cannot list {}", place.display()))?
        {
            let entry = entry?;
            let (name, metadata) = (
                entry.file_name().to_string_lossy().into_owned(),
                entry.metadata()?,
            );
            seen += 1;
            ensure!(
                seen <= MOST_WALKED,
                "{} holds over {MOST_WALKED} files",
                root.display()
            );
            if !metadata.is_dir() {
                let executable = metadata.permissions().mode() & 0o100 != 0;
                let mode = if executable {
                    Entry::EXECUTABLE
                } else {
                    Entry::FILE
                };
                files.insert(
                    folder.clone() + &name,
                    if metadata.is_file() {
                        mode
                    } else {
                        Entry::LINK
                    },
                );
            // A build folder marks itself so.
            } else if !is_by_product(&name) && !entry.path().join("CACHEDIR.TAG").exists() {
                folders.push(format!("{folder}{name}/"));
            }
        }
    }
    Ok(files)
}
