//! Describes one installed version of a toolchain.

use std::path::PathBuf;

use super::version::{Range, Version};

/// How an installation came to be on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    /// It is the one that the user's `PATH` leads to.
    Default,
    /// The user has it beside the default, for example through a version manager.
    Installed,
    /// Patchproof fetched it, with the packages that it needs, into this folder.
    Fetched(PathBuf),
}

/// One installed version of a toolchain.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Installation {
    pub version: Version,
    pub is_pre_release: bool,
    /// This has the programs in `bin`. It may be unknown for the default installation.
    pub folder: Option<PathBuf>,
    pub origin: Origin,
}

impl Installation {
    /// Returns whether the installation is what `wanted` asks for, which is a pin, a range or the
    /// start of a folder's name.
    pub fn fits(&self, wanted: &str) -> bool {
        if let Some(range) = Range::parse(wanted) {
            return self.is_in(range);
        }
        let folder_name = self.folder.as_ref().and_then(|folder| folder.file_name());
        let folder_name = folder_name.unwrap_or_default().to_string_lossy();
        !wanted.is_empty() && folder_name.starts_with(wanted)
    }

    /// Returns whether it [fits](Self::fits) one of `versions`.
    pub fn fits_any(&self, versions: &[String]) -> bool {
        versions.iter().any(|wanted| self.fits(wanted))
    }

    pub fn is_default(&self) -> bool {
        self.origin == Origin::Default
    }

    /// A pre-release is in no range, unless the user has made it the default.
    pub fn is_in(&self, range: Range) -> bool {
        range.contains(self.version) && (!self.is_pre_release || self.is_default())
    }
}
