//! The name of a repository on GitHub.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A repository's `owner/name`. It has been validated, so it is safe to put into a URL or a path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoName(String);

impl RepoName {
    /// Takes the name from the last two segments of a git remote's URL, for HTTPS or for SSH.
    ///
    /// The host is ignored, because an SSH alias can hide it.
    pub fn from_remote_url(url: &str) -> Option<Self> {
        let url = url.trim().trim_end_matches('/');
        let url = url.strip_suffix(".git").unwrap_or(url);

        let mut segments_from_end = url.rsplit(['/', ':']);
        let name = segments_from_end.next()?;
        let owner = segments_from_end.next()?;
        format!("{owner}/{name}").parse().ok()
    }

    pub fn owner(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    /// Returns the part after the `/`.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Returns whether both name the same repository. Unlike `==`, it ignores letter case, as
    /// GitHub does.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl FromStr for RepoName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((owner, name)) = text.split_once('/')
            && is_valid_segment(owner)
            && is_valid_segment(name)
        {
            return Ok(Self(text.to_owned()));
        }
        Err(format!(
            "{text:?} is not a repository's name, such as owner/repo"
        ))
    }
}

impl TryFrom<String> for RepoName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for RepoName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

fn is_valid_segment(segment: &str) -> bool {
    let is_special_in_paths = matches!(segment, "" | "." | "..");
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !is_special_in_paths && segment.chars().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_one_name() {
        let expected = "octo/re.po".parse().unwrap();
        for url in [
            "https://github.com/Octo/Re.po",
            "https://user:secret@github.com/octo/re.po.git/",
            "git@github.com:octo/re.po.git",
            "ssh://git@work-alias:22/OCTO/re.po",
        ] {
            let name = RepoName::from_remote_url(url).unwrap();
            assert!(name.is_same_as(&expected), "{url}");
        }
    }
}
