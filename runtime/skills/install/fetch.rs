//! Gets the wanted skills from a source, without installing them.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::archive::{self, MOST_BYTES, Unpacking};
use super::source::{Place, Source};
use crate::failure::Kind;
use crate::skills::Servers;
use crate::skills::document::{Document, slug};
use crate::skills::folder::{Contents, Folder, Root, is_document};
use crate::skills::servers::same_server;
use crate::workspace::{Entry, Objects, Oid, Remote};
use crate::{digest, text};

/// One skill's files, all regular and within the limits.
pub struct Package {
    pub name: String,
    pub contents: Arc<Contents>,
    pub commit: Option<String>,
}

pub struct Order<'a> {
    pub source: &'a Source,
    /// Take every skill, if the source names none.
    pub all: bool,
    /// In place of where the source's reference is now.
    pub commit: Option<&'a str>,
}

impl Package {
    pub fn read(name: &str, folder: &Folder) -> Result<Self> {
        let mut unpacking = Unpacking::default();
        for (path, mode) in folder.files()? {
            let bytes = if mode == Entry::LINK {
                Some(Default::default())
            } else {
                folder.read(&path)
            };
            unpacking.add(
                &path,
                mode,
                &*bytes.with_context(|| format!("{path} is too large, or cannot be read"))?,
            )?;
        }
        Ok(Self {
            name: name.into(),
            contents: Arc::new(unpacking.contents),
            commit: None,
        })
    }

    pub fn sha256(&self) -> String {
        digest::of(
            self.contents
                .iter()
                .flat_map(|(path, (bytes, _))| [path.as_bytes(), bytes]),
        )
    }
}

impl Order<'_> {
    /// Those of a source's skills that are wanted.
    pub(super) fn choose<T>(
        &self,
        mut offered: BTreeMap<String, T>,
    ) -> Result<BTreeMap<String, T>> {
        let names = text::start(
            &offered
                .keys()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", "),
            3000,
        );
        let hint = format!("Add @NAME to the source, or pass --all. It has: {names}.");
        match &self.source.skill {
            _ if offered.is_empty() => bail!("it has no SKILL.md"),
            Some(name) if !offered.contains_key(name) => {
                Err(Kind::Usage.error(format!("it has no skill named {name}"), hint))
            }
            Some(name) => Ok(offered.remove_entry(name).into_iter().collect()),
            None if offered.len() > 1 && !self.all => {
                Err(Kind::Usage.error(format!("it has {} skills", offered.len()), hint))
            }
            None => Ok(offered),
        }
    }

    /// The wanted skills anywhere beneath `top`. Of two with one name, the shallower counts.
    pub(super) fn gather(&self, top: &Folder) -> Result<Vec<Package>> {
        let files = top.files()?;
        let mut places: Vec<&Path> = files
            .keys()
            .map(Path::new)
            .filter(|path| is_document(path))
            .filter_map(Path::parent)
            .collect();
        places.sort_by_key(|place| place.iter().count());
        let mut offered = BTreeMap::new();
        for place in places.iter().filter(|place| {
            !place
                .ancestors()
                .skip(1)
                .any(|outer| places.contains(&outer))
        }) {
            let folder = top.inside(place);
            let document = Document::parse(&folder.document().unwrap_or_default());
            let names = [
                document.name,
                folder
                    .place()
                    .file_name()
                    .map(|name| name.to_string_lossy().into_owned()),
            ];
            let name = names
                .iter()
                .flatten()
                .map(|name| slug(name))
                .find(|name| !name.is_empty());
            let name = name.context("its SKILL.md has no front matter with a name")?;
            if !document.internal || self.source.skill.is_some() {
                offered.entry(name).or_insert(folder);
            }
        }
        let read = |(name, folder): (&String, _)| {
            Package::read(name, folder).with_context(|| format!("{name} is refused"))
        };
        self.choose(offered)?.iter().map(read).collect()
    }
}

impl Servers {
    pub(super) fn fetch(&self, order: &Order) -> Result<Vec<Package>> {
        match &order.source.place {
            Place::Disk(path) if path.is_dir() => {
                order.gather(&Folder::new(Root::Disk(path.clone())))
            }
            Place::Disk(path) => {
                let metadata = path.metadata().ok().filter(|found| found.is_file());
                ensure!(
                    metadata.context("there is no such folder or file")?.len() <= MOST_BYTES as u64,
                    "it is over {} MiB",
                    MOST_BYTES >> 20
                );
                order.gather(&opened(std::fs::read(path)?)?)
            }
            Place::Git {
                url,
                reference,
                folder,
            } => self.fetch_from_git(order, url, reference.as_deref(), folder),
            Place::Web(url) => self.fetch_from_web(order, url),
        }
    }

    fn fetch_from_git(
        &self,
        order: &Order,
        url: &str,
        reference: Option<&str>,
        folder: &str,
    ) -> Result<Vec<Package>> {
        let objects = Objects::open(
            &self.cache.join(format!("git-{}", &digest::of([url])[..16])),
            None,
        )?;
        let token = self
            .github_token
            .clone()
            .filter(|_| same_server(url, &self.github_url));
        let remote = Remote {
            url: url.to_owned(),
            token,
            network: self.network.clone(),
        };
        let commit = match order
            .commit
            .or(reference.filter(|name| name.len() == 40 && Oid::from_str(name).is_ok()))
        {
            Some(id) => remote
                .fetch_commit(&objects, Oid::from_str(id)?)?
                .with_context(|| format!("it has no commit {id}"))?,
            None => {
                let name = reference.unwrap_or("HEAD");
                remote
                    .fetch_revision(&objects, name)?
                    .with_context(|| format!("it has no branch or tag named {name}"))?
            }
        };
        let mut packages =
            order.gather(&Folder::new(Root::Git(objects.tree_of(commit)?)).inside(folder))?;
        packages
            .iter_mut()
            .for_each(|package| package.commit = Some(commit.to_string()));
        Ok(packages)
    }
}

/// An archive, or a lone SKILL.md.
pub(super) fn opened(bytes: Vec<u8>) -> Result<Folder> {
    let lone = |bytes: Vec<u8>| {
        ensure!(
            Document::parse(&bytes).description.is_some(),
            "it is neither a zip or tar archive nor a SKILL.md with a description"
        );
        Ok(Contents::from([("SKILL.md".into(), (bytes, Entry::FILE))]))
    };
    Ok(Folder::new(Root::Memory(Arc::new(
        archive::unpack(&bytes).unwrap_or_else(|| lone(bytes))?,
    ))))
}
