//! The format version and the errors that `config.toml` and `patchproof.toml` share.

use anyhow::Result;

use crate::failure::FailureKind;
use crate::input::Toml;

const FORMAT_VERSION: u32 = 1;

/// Parses the text of a settings file, and checks that this program can read its version.
pub fn parse_toml<'a>(file_name: &str, text: &'a str) -> Result<Toml<'a>> {
    let toml = Toml::parse(text).map_err(|problem| invalid_file(file_name, &problem))?;
    if let Err(problem) = toml.check_version(FORMAT_VERSION) {
        return Err(FailureKind::Usage.error(
            format!("cannot use {file_name}: {problem}"),
            "Upgrade Patchproof.",
        ));
    }
    Ok(toml)
}

/// Builds the error for a settings file that the user has to correct.
pub fn invalid_file(file_name: &str, problem: &str) -> anyhow::Error {
    FailureKind::Usage.error(
        format!("cannot use {file_name}: {problem}"),
        "Mend the file; docs/settings.md lists its keys.",
    )
}
