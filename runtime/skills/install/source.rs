//! What a user types after `skills add`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use crate::skills::document::slug;

#[derive(Debug, PartialEq)]
pub enum Place {
    /// A folder or an archive.
    Disk(PathBuf),
    Git {
        url: String,
        reference: Option<String>,
        folder: String,
    },
    /// A site with a well-known index, an archive or a SKILL.md.
    Web(Url),
}

pub struct Source {
    pub place: Place,
    /// As it was typed, without `@skill`.
    pub text: String,
    pub skill: Option<String>,
}

impl Source {
    /// A relative path starts at `folder`, and `owner/repo` is on `github`.
    pub fn parse(typed: &str, folder: &Path, github: &str) -> Result<Self> {
        let is_name = |name: &str| !name.is_empty() && !name.contains(['/', ':', '#']);
        let (text, skill) = match typed.rsplit_once('@') {
            Some((text, name)) if is_name(name) && !folder.join(typed).exists() => {
                (text, Some(slug(name)))
            }
            _ => (typed, None),
        };
        Ok(Self {
            place: Place::parse(text, folder, github)?,
            text: text.to_owned(),
            skill,
        })
    }
}

impl Place {
    fn parse(text: &str, folder: &Path, github: &str) -> Result<Self> {
        // `owner/repo` must mean the same in every folder.
        if text.starts_with(['.', '/']) || !text.is_empty() && !text.contains(['/', ':']) {
            return Ok(Self::Disk(folder.join(text)));
        }
        let (address, reference) = text
            .split_once('#')
            .map_or((text, None), |(address, name)| {
                (address, Some(name.to_owned()))
            });
        if let Some(url) = crate::network::https_for_ssh(address) {
            return Ok(Self::Git {
                url,
                reference,
                folder: String::new(),
            });
        }
        let address = match address.split_once(':') {
            Some(("gitlab", name)) => format!("https://gitlab.com/{name}.git"),
            Some(("github", name)) => format!("{github}/{name}"),
            None if address.starts_with("github.com/") => format!("https://{address}"),
            None => format!("{github}/{address}"),
            Some(_) => address.to_owned(),
        };
        let url = Url::parse(&address)
            .ok()
            .context("it is no path, owner/repo or URL")?;
        ensure!(
            url.username().is_empty() && url.password().is_none(),
            "a URL with a login would be kept in the lock"
        );
        let git = |url: &str, reference, folder: &[&str]| {
            Ok(Self::Git {
                url: url.into(),
                reference,
                folder: folder.join("/"),
            })
        };

        let hosted = [github, "https://github.com"]
            .into_iter()
            .find_map(|server| Some((server, address.strip_prefix(server)?.strip_prefix('/')?)));
        if let Some((server, path)) = hosted {
            let parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
            let [owner, name, rest @ ..] = &parts[..] else {
                bail!("it names no repository")
            };
            let repository = format!("{server}/{owner}/{}.git", name.trim_end_matches(".git"));
            return match rest {
                ["archive" | "releases" | "raw", ..] if text.contains("://") => Ok(Self::Web(url)),
                ["blob", reference, folder @ .., "SKILL.md"] | ["tree", reference, folder @ ..] => {
                    git(&repository, Some(reference.to_string()), folder)
                }
                folder => git(&repository, reference, folder),
            };
        }
        if let Some((repository, rest)) = address.split_once("/-/tree/") {
            let (reference, folder) = rest.split_once('/').unwrap_or((rest, ""));
            return git(
                &format!("{repository}.git"),
                Some(reference.into()),
                &[folder],
            );
        }
        match url.scheme() {
            "file" => git(&address, reference, &[]),
            "http" | "https" if address.ends_with(".git") || address.contains("/_git/") => {
                git(&address, reference, &[])
            }
            "http" | "https" => Ok(Self::Web(url)),
            scheme => bail!("{scheme} URLs cannot be fetched"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Source> {
        Source::parse(text, Path::new("/here"), "https://hub.test")
    }

    #[test]
    fn every_form_of_a_git_source() {
        for (text, url, reference, folder, skill) in [
            ("o/r", "https://hub.test/o/r.git", None, "", None),
            (
                "github:o/r/a/b@My Skill",
                "https://hub.test/o/r.git",
                None,
                "a/b",
                Some("my-skill"),
            ),
            (
                "o/r#fix/1@s",
                "https://hub.test/o/r.git",
                Some("fix/1"),
                "",
                Some("s"),
            ),
            (
                "https://github.com/o/r/tree/v1/a",
                "https://github.com/o/r.git",
                Some("v1"),
                "a",
                None,
            ),
            (
                "github.com/o/r/blob/v1/a/SKILL.md",
                "https://github.com/o/r.git",
                Some("v1"),
                "a",
                None,
            ),
            (
                "https://lab.test/g/h/r/-/tree/v1/a",
                "https://lab.test/g/h/r.git",
                Some("v1"),
                "a",
                None,
            ),
            (
                "git@lab.test:o/r.git",
                "https://lab.test/o/r.git",
                None,
                "",
                None,
            ),
            ("file:///r#main", "file:///r", Some("main"), "", None),
        ] {
            let source = parse(text).unwrap();
            assert_eq!(
                source.place,
                Place::Git {
                    url: url.into(),
                    reference: reference.map(String::from),
                    folder: folder.into()
                }
            );
            assert_eq!(source.skill.as_deref(), skill);
        }
    }

    #[test]
    fn what_the_lock_keeps_means_the_same_place() {
        let pieces = [
            "o", "/", "@", "#", ":", "https://", "github:", "git@", ".", ".git", "tree", "é",
            "/-/tree/", " ",
        ];
        for seed in 0..5000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..8))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            if let Ok(source) = parse(&text) {
                assert_eq!(
                    parse(&format!("{}@name", source.text)).unwrap().place,
                    source.place,
                    "{text}"
                );
            }
        }
    }
}
