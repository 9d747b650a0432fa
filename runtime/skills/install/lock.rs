//! Parses the lock file, which records the source and the hash of each installed skill.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::failure::FailureKind;
use crate::input;
use crate::skills::document::slug;

/// This is the lock file's name, both in a project's root and in the user's skills folder.
pub const LOCK_FILE: &str = "patchproof-lock.json";
const FORMAT_VERSION: u64 = 1;
const SHA256_HEX_DIGITS: usize = 64;

/// The contents of a lock file.
#[derive(Serialize, Deserialize)]
pub struct Lock {
    version: u64,
    /// This maps each skill's name to its pin.
    pub skills: BTreeMap<String, Pin>,
}

/// The record of one exact version of a skill.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// This is the source as `skills add` takes it, without `@name`.
    pub source: String,
    /// This is the commit that was installed, if the source is a git repository.
    pub commit: Option<String>,
    /// This is a hash of the paths and contents of the skill's files.
    pub sha256: String,
}

impl Lock {
    /// Returns the lock that a missing file stands for.
    pub fn empty() -> Self {
        Self {
            version: FORMAT_VERSION,
            skills: BTreeMap::new(),
        }
    }

    /// Parses and validates a lock file, which may come from an untrusted repository.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        parse_json(bytes).map_err(|error| {
            FailureKind::Usage.error(
                format!("cannot use {LOCK_FILE}: {error}"),
                "Restore it from git; or, for a newer version, upgrade Patchproof.",
            )
        })
    }
}

fn parse_json(bytes: &[u8]) -> Result<Lock> {
    let text = input::decode(bytes).map_err(anyhow::Error::msg)?;
    let json: serde_json::Value = serde_json::from_str(&text)?;
    // The version comes first, because a newer file may have a different shape.
    ensure!(
        json["version"] == FORMAT_VERSION,
        "it has version {}, and this Patchproof reads {FORMAT_VERSION}",
        json["version"]
    );

    let lock: Lock = serde_json::from_value(json)?;
    // Both the name and the hash become names of folders, so neither may hold a path.
    for (name, pin) in &lock.skills {
        ensure!(
            is_skill_name(name) && is_sha256(&pin.sha256),
            "a skill's name or its sha256 is malformed"
        );
    }
    Ok(lock)
}

fn is_skill_name(name: &str) -> bool {
    !name.is_empty() && slug(name) == name
}

fn is_sha256(text: &str) -> bool {
    text.len() == SHA256_HEX_DIGITS && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
