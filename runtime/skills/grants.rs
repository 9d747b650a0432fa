//! What the user has allowed other people's plugins. It is kept beside the user's settings, where no
//! repository can write.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{Manifest, Scope, Skill};
use crate::failure::Kind;
use crate::{digest, store};

const FORMAT_VERSION: u32 = 1;

pub struct Grants {
    path: PathBuf,
    stored: Stored,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    /// Each granted plugin's digest, and its name.
    granted: BTreeMap<String, String>,
}

impl Grants {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || -> Result<Stored> {
            if !path.exists() {
                return Ok(Stored {
                    version: FORMAT_VERSION,
                    granted: BTreeMap::new(),
                });
            }
            let stored: Stored = serde_json::from_slice(&std::fs::read(path)?)?;
            ensure!(
                stored.version == FORMAT_VERSION,
                "it has version {}, and this Patchproof reads {FORMAT_VERSION}",
                stored.version
            );
            Ok(stored)
        };
        let hint = "Upgrade Patchproof, or remove the file and grant again.";
        let stored = read().map_err(|error| {
            Kind::Usage.error(format!("cannot use {}: {error}", path.display()), hint)
        })?;
        Ok(Self {
            path: path.to_owned(),
            stored,
        })
    }

    pub fn apply(&self, skills: &mut [Skill]) {
        for skill in skills
            .iter_mut()
            .filter(|skill| skill.lacks_grant() && skill.scope != Scope::Discovered)
        {
            skill.granted = self.stored.granted.contains_key(&skill.digest());
        }
    }

    pub fn give(&mut self, skill: &Skill) -> Result<()> {
        self.change(|granted| drop(granted.insert(skill.digest(), skill.name.clone())))
    }

    /// From every version of the skills called `name`, and from `current` under any name. Gives whether there was any.
    pub fn revoke(&mut self, name: &str, current: Option<&Skill>) -> Result<bool> {
        let (mut any, current) = (false, current.map(Skill::digest));
        self.change(|granted| {
            any = granted
                .extract_if(.., |digest, own| {
                    own == name || Some(digest) == current.as_ref()
                })
                .count()
                > 0
        })?;
        Ok(any)
    }

    fn change(&mut self, change: impl FnOnce(&mut BTreeMap<String, String>)) -> Result<()> {
        self.path.parent().map(store::private_folder).transpose()?;
        let _lock = store::lock(&self.path.with_extension("lock"))?;
        *self = Self::read(&self.path)?;
        change(&mut self.stored.granted);
        store::write_whole(
            &self.path,
            (serde_json::to_string_pretty(&self.stored)? + "\n").as_bytes(),
        )
    }
}

impl Skill {
    /// Of its component and of what that asks for.
    pub fn digest(&self) -> String {
        digest::of([
            &self.folder.read("skill.toml").unwrap_or_default(),
            &self.component,
        ])
    }

    pub fn lacks_grant(&self) -> bool {
        !self.granted && !self.requests().is_empty()
    }

    pub fn may_edit(&self) -> bool {
        self.granted && self.as_tool().is_some_and(|tool| tool.edit)
    }

    pub fn may_run_commands(&self) -> bool {
        self.granted && self.as_tool().is_some_and(|tool| tool.process)
    }

    /// What a grant would let it and its commands do, in plain words.
    pub fn requests(&self) -> Vec<String> {
        let Manifest {
            toolchain, setup, ..
        } = &self.manifest;
        let folders = toolchain.folders.iter().cloned().chain(
            toolchain
                .homes
                .iter()
                .map(|(name, usual)| format!("${name} or {usual}")),
        );
        let lists: [(&str, Vec<String>); 7] = [
            (
                "run these programs of yours, and read the folders they are installed in",
                toolchain.programs.clone(),
            ),
            (
                "read these folders beside those programs",
                toolchain.parts.clone(),
            ),
            ("read all that is in", folders.collect()),
            (
                "with the container sandbox, have this image pulled and run",
                Vec::from_iter(toolchain.image.clone()),
            ),
            ("see the variables", toolchain.variables.clone()),
            ("during set-up, read", setup.files.clone()),
            (
                "during set-up, see these variables and read the files that they name",
                setup.variables.clone(),
            ),
        ];
        let lists = lists.into_iter().filter(|(_, items)| !items.is_empty());
        let quoted = |items: Vec<String>| {
            items
                .iter()
                .map(|item| format!("{item:?}"))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let network = "during set-up, use the network and your proxy settings, and so send all that it can read to anyone";
        let tool = self.as_tool().cloned().unwrap_or_default();
        let powers = [
            (
                tool.edit,
                "change the files that go into the pull request, as the model can",
            ),
            (
                tool.process,
                "run commands of its choice in the sandbox, with the project's toolchains and no network, and leave files there that the model's commands may run",
            ),
            (setup.network, network),
        ];
        let powers = powers
            .into_iter()
            .filter(|(asked, _)| *asked)
            .map(|(_, words)| words.to_owned());
        lists
            .map(|(words, items)| format!("{words}: {}", quoted(items)))
            .chain(powers)
            .collect()
    }

    /// Every variable whose value a grant would show it.
    pub fn requested_variables(&self) -> impl Iterator<Item = &String> {
        let Manifest {
            toolchain, setup, ..
        } = &self.manifest;
        toolchain
            .variables
            .iter()
            .chain(toolchain.homes.keys())
            .chain(&setup.variables)
    }
}
