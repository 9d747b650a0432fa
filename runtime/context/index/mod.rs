//! What is known of each blob: its terms always, and its outline once that has been needed.
//!
//! Both are cached by the blob's id, so any tree of a repository costs only the files that are new in it.

mod bag;
mod history;
mod languages;
mod outline;
mod roles;
mod skip;

use std::path::{Path, PathBuf};

pub use bag::Bag;
pub use history::History;
use languages::{Job, Languages};
pub use outline::{Definition, Kind, Outline};
pub use roles::Role;

use super::terms;
use crate::plugin::Engine;
use crate::plugin::extracted::{Fact, Source};
use crate::skills::Skill;
use crate::store::{Key, Records};
use crate::workspace::{Entry, Objects, Oid, Tree};
use crate::{digest, text};

/// Raise its number when terms, limits, grammars or a record's layout change.
const FOLDER: &str = "index-1";
/// How many blobs' terms are held at once before they join the cache.
const BLOBS_AT_ONCE: usize = 4096;
/// A language with less of the code than one file in this many gives no facts.
const MINOR_LANGUAGE: usize = 10;

pub struct Index {
    objects: Objects,
    folder: PathBuf,
    /// Empty for a blob that is skipped.
    bags: Records,
    outlines: Records,
    languages: Languages,
}

/// A file that is worth ranking.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub path: &'a str,
    pub role: Role,
    /// Its extractor.
    pub language: Option<usize>,
    blob: Oid,
}

/// A file's text, with its outline. That is empty if no extractor gave one.
pub struct Document {
    pub text: String,
    pub outline: Outline,
}

impl Document {
    pub fn lines(&self) -> Vec<&str> {
        self.text.lines().collect()
    }
}

impl File<'_> {
    pub fn extension(&self) -> &str {
        Path::new(self.path)
            .extension()
            .and_then(|extension| extension.to_str())
            .unwrap_or_default()
    }
}

impl Index {
    pub fn open(objects: &Objects, engine: &Engine, skills: &[Skill]) -> Self {
        let folder = objects.folder().join(FOLDER);
        let [bags, outlines] = ["terms", "outlines"].map(|name| Records::open(folder.join(name)));
        Self {
            objects: objects.clone(),
            folder,
            bags,
            outlines,
            languages: Languages::new(engine, skills),
        }
    }

    /// The files of `tree` that are not skipped, in order. Indexes those that are new.
    pub fn files<'a>(&mut self, tree: &'a Tree) -> Vec<File<'a>> {
        let regular = tree
            .files()
            .iter()
            .filter(|(_, entry)| entry.mode != Entry::LINK);
        let named = regular.filter_map(|(path, entry)| Some((path.to_str()?, entry.blob)));
        let (paths, blobs): (Vec<&str>, Vec<Oid>) =
            named.filter(|(path, _)| !skip::by_name(path)).unzip();

        let mut unknown: Vec<Oid> = blobs
            .iter()
            .copied()
            .filter(|blob| self.bags.get(&key_of(*blob)).is_none())
            .collect();
        let mut seen = std::collections::HashSet::new();
        unknown.retain(|blob| seen.insert(*blob));
        for share in unknown.chunks(BLOBS_AT_ONCE) {
            let bags = self
                .objects
                .read_each(share, |reader, blob| match reader.size(*blob)? {
                    size if size > skip::LARGEST_FILE => Some(Vec::new()),
                    _ => reader.with_contents(*blob, |text| {
                        if skip::by_contents(text) {
                            Vec::new()
                        } else {
                            Bag::encode(text)
                        }
                    }),
                });
            for (blob, bag) in share.iter().zip(bags) {
                bag.inspect(|bag| self.bags.insert(key_of(*blob), bag));
            }
        }
        self.bags.save(blobs.iter().copied().map(key_of));

        let roles = roles::assign(&paths, &self.languages);
        let files = paths.into_iter().zip(blobs).zip(roles);
        let files = files.map(|((path, blob), (role, language))| File {
            path,
            role,
            language,
            blob,
        });
        files
            .filter(|file| {
                self.bags
                    .get(&key_of(file.blob))
                    .is_some_and(|bag| !bag.is_empty())
            })
            .collect()
    }

    pub fn bag(&self, file: &File) -> Bag<'_> {
        Bag::new(self.bags.get(&key_of(file.blob)).unwrap_or_default())
    }

    /// Those of `files` in which `name` is written as a whole word.
    pub fn holding<'a>(&self, files: &[File<'a>], name: &str) -> Vec<File<'a>> {
        let mut wanted = Vec::new();
        terms::each(name.as_bytes(), |term, _| wanted.push(term));
        let likely: Vec<_> = files
            .iter()
            .filter(|file| wanted.iter().all(|term| self.bag(file).has(*term)))
            .collect();
        let holds = |contents: &[u8]| text::has_word(&String::from_utf8_lossy(contents), name);
        let found = self.objects.read_each(&likely, |reader, file| {
            reader.with_contents(file.blob, holds)?.then_some(**file)
        });
        found.into_iter().flatten().collect()
    }

    pub fn texts(&self, files: &[File]) -> Vec<String> {
        let text = |contents: &[u8]| String::from_utf8_lossy(contents).into_owned();
        let texts = self
            .objects
            .read_each(files, |reader, file| reader.with_contents(file.blob, text));
        texts.into_iter().map(Option::unwrap_or_default).collect()
    }

    pub fn documents(&mut self, files: &[File]) -> Vec<Document> {
        let key = |file: &File| {
            let parts = [
                file.blob.as_bytes(),
                file.extension().as_bytes(),
                self.languages.digest(file.language?).as_bytes(),
            ];
            Oid::from_str(&digest::of(parts)[..2 * size_of::<Key>()])
                .ok()
                .map(key_of)
        };
        let (keys, texts): (Vec<_>, _) = (files.iter().map(key).collect(), self.texts(files));
        let unknown = files
            .iter()
            .zip(&keys)
            .zip(&texts)
            .filter_map(|((file, key), text)| {
                let key = key.filter(|key| self.outlines.get(key).is_none() && !text.is_empty())?;
                Some(Job {
                    key,
                    path: file.path,
                    language: file.language?,
                    source: Source {
                        extension: file.extension().to_owned(),
                        text: text.clone(),
                    },
                })
            });
        for (key, outline) in self.languages.extract(unknown.collect()) {
            self.outlines
                .insert(key, &postcard::to_allocvec(&outline).unwrap_or_default());
        }
        self.outlines.save(keys.iter().copied().flatten());

        let outline =
            |key: Option<Key>| postcard::from_bytes::<Outline>(self.outlines.get(&key?)?).ok();
        let outlines = files
            .iter()
            .zip(keys)
            .map(|(file, key)| outline(key).unwrap_or_default().in_file_of(file.role));
        texts
            .into_iter()
            .zip(outlines)
            .map(|(text, outline)| Document { text, outline })
            .collect()
    }

    pub fn history(&self, base: Oid) -> History {
        History::load(self.folder.join("history"), &self.objects, base)
    }

    /// From the extractors of the project's main languages, the largest first.
    pub fn facts(&self, tree: &Tree, files: &[File]) -> Vec<Fact> {
        let mut code: Vec<usize> = files
            .iter()
            .filter(|file| file.role == Role::Code)
            .filter_map(|file| file.language)
            .collect();
        code.sort_unstable();
        let mut main: Vec<&[usize]> = code
            .chunk_by(PartialEq::eq)
            .filter(|own| own.len() * MINOR_LANGUAGE >= code.len())
            .collect();
        main.sort_by_key(|own| usize::MAX - own.len());
        let facts = |language: usize| {
            let tests = files
                .iter()
                .filter(|file| file.role == Role::Test && file.language == Some(language));
            self.languages.facts(
                language,
                tree,
                &tests.map(|file| file.path.to_owned()).collect::<Vec<_>>(),
            )
        };
        main.into_iter().flat_map(|own| facts(own[0])).collect()
    }

    /// Of extractors that failed since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        self.languages.take_warnings()
    }
}

fn key_of(id: Oid) -> Key {
    id.as_bytes().first_chunk().copied().unwrap_or_default()
}
