//! The ways to name a repository and an issue.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

/// `owner/name`, safe to put in a URL or a path.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RepoName(String);

impl RepoName {
    /// The last two parts of any spelling of a remote. The host is ignored, as SSH aliases hide it.
    pub fn from_remote_url(url: &str) -> Option<Self> {
        let url = url.trim().trim_end_matches('/');
        let mut parts = url.strip_suffix(".git").unwrap_or(url).rsplit(['/', ':']);
        let (name, owner) = (parts.next()?, parts.next()?);
        format!("{owner}/{name}").parse().ok()
    }

    pub fn owner(&self) -> &str {
        self.0.split('/').next().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// GitHub ignores letter case.
    pub fn is(&self, other: &Self) -> bool {
        self.0.eq_ignore_ascii_case(&other.0)
    }
}

impl FromStr for RepoName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let valid = |part: &str| {
            !["", ".", ".."].contains(&part)
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match text.split_once('/') {
            Some((owner, name)) if valid(owner) && valid(name) => Ok(Self(text.to_owned())),
            _ => Err(format!(
                "{text:?} is not a repository's name, such as owner/repo"
            )),
        }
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

/// A URL, `owner/repo#42`, `#42` or `42`.
#[derive(Debug, Clone, PartialEq)]
pub struct IssueReference {
    pub host: Option<String>,
    pub repo: Option<RepoName>,
    pub number: u64,
}

impl IssueReference {
    pub fn parse(text: &str) -> Option<Self> {
        let number = |text: &str| text.parse().ok().filter(|number| *number > 0);
        let text = text.trim();
        if text.matches('/').count() < 2 {
            let (repo, issue) = text.rsplit_once('#').unwrap_or(("", text));
            let repo = if repo.is_empty() {
                None
            } else {
                Some(repo.parse().ok()?)
            };
            return Some(Self {
                host: None,
                repo,
                number: number(issue)?,
            });
        }
        let url = Url::parse(&if text.contains("://") {
            text.to_owned()
        } else {
            format!("https://{text}")
        })
        .ok()?;
        let [owner, name, "issues" | "pull", issue, ..] =
            url.path_segments()?.collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let host = url.host_str()?.trim_start_matches("www.").to_owned();
        Some(Self {
            host: Some(host),
            repo: Some(format!("{owner}/{name}").parse().ok()?),
            number: number(issue)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_remote_gives_one_name() {
        for url in [
            "https://github.com/Octo/Re.po",
            "https://user:secret@github.com/octo/re.po.git/",
            "git@github.com:octo/re.po.git",
            "ssh://git@work-alias:22/OCTO/re.po",
        ] {
            assert!(
                RepoName::from_remote_url(url)
                    .unwrap()
                    .is(&"octo/re.po".parse().unwrap()),
                "{url}"
            );
        }
    }

    #[test]
    fn a_parsed_reference_is_always_safe_in_a_path() {
        let pieces = [
            "https://",
            "github.com",
            "/",
            "/",
            "o",
            "..",
            "#",
            "42",
            "/issues/",
            "%2f",
            "?",
            " ",
            "é",
            "0",
        ];
        let mut parsed = 0;
        for seed in 0..50_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(1..9))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            if let Some(IssueReference {
                repo: Some(RepoName(name)),
                number,
                ..
            }) = IssueReference::parse(&text)
            {
                let parts: Vec<_> = name.split('/').collect();
                assert!(
                    parts.len() == 2
                        && !parts.contains(&"..")
                        && !name.contains(['%', '?', '#', ' ']),
                    "{text}"
                );
                assert!(number > 0, "{text}");
                parsed += 1;
            }
        }
        assert!(parsed > 0);
    }
}
