//! The lock: where each installed skill came from, and exactly what came.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::failure::Kind;
use crate::input;
use crate::skills::document::slug;

pub const LOCK_FILE: &str = "patchproof-lock.json";
const FORMAT_VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
pub struct Lock {
    version: u64,
    pub skills: BTreeMap<String, Pin>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub source: String,
    /// For a git source.
    pub commit: Option<String>,
    pub sha256: String,
}

impl Lock {
    /// With no `bytes`, an empty one.
    pub fn parse(bytes: Option<&[u8]>) -> Result<Self> {
        let Some(bytes) = bytes else {
            return Ok(Self {
                version: FORMAT_VERSION,
                skills: BTreeMap::new(),
            });
        };
        let read = || -> Result<Self> {
            let value: serde_json::Value =
                serde_json::from_str(&input::decode(bytes).map_err(anyhow::Error::msg)?)?;
            ensure!(
                value["version"] == FORMAT_VERSION,
                "it has version {}, and this Patchproof reads {FORMAT_VERSION}",
                value["version"]
            );
            let lock: Self = serde_json::from_value(value)?;
            let is_plain = |(name, pin): (&String, &Pin)| {
                !name.is_empty()
                    && slug(name) == *name
                    && pin.sha256.len() == 64
                    && pin.sha256.bytes().all(|byte| byte.is_ascii_hexdigit())
            };
            ensure!(
                lock.skills.iter().all(is_plain),
                "a skill's name or its sha256 is malformed"
            );
            Ok(lock)
        };
        read().map_err(|error| {
            Kind::Usage.error(
                format!("cannot use {LOCK_FILE}: {error}"),
                "Restore it from git; or, for a newer version, upgrade Patchproof.",
            )
        })
    }
}
