//! Parses a skill's source, which is what a user types after `skills add`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use url::Url;

use crate::network::ssh_to_https;
use crate::skills::document::slug;

const PUBLIC_GITHUB_URL: &str = "https://github.com";

/// A place to fetch skills from, and perhaps the name of one skill there.
pub struct Source {
    pub location: Location,
    /// This is the source as it was typed, without `@skill`. The lock file records it.
    pub text: String,
    /// This is the name after `@`, if there was one.
    pub skill: Option<String>,
}

/// Where a source's files are, which decides how they are fetched.
#[derive(Debug, PartialEq)]
pub enum Location {
    /// The files are in a folder, an archive or a SKILL.md on this machine.
    Disk(PathBuf),
    Git(GitLocation),
    /// The URL leads to a site with a well-known index, to an archive or to a SKILL.md.
    Web(Url),
}

/// A folder in a git repository.
#[derive(Debug, PartialEq)]
pub struct GitLocation {
    pub url: String,
    /// This is a branch, a tag or a commit. Without it, the default branch is used.
    pub reference: Option<String>,
    /// This is empty for the repository's root.
    pub folder: String,
}

impl Source {
    /// Parses `input`. A relative path starts at `base_folder`, and `owner/repo` is on the server
    /// at `github_url`.
    pub fn parse(input: &str, base_folder: &Path, github_url: &str) -> Result<Self> {
        let (text, skill) = split_skill_name(input, base_folder);
        Ok(Self {
            location: parse_location(text, base_folder, github_url)?,
            text: text.to_owned(),
            skill,
        })
    }
}

/// Splits `@name` off the end. An `@` may also be part of an SSH address or of a file's name.
fn split_skill_name<'a>(input: &'a str, base_folder: &Path) -> (&'a str, Option<String>) {
    let Some((text, name)) = input.rsplit_once('@') else {
        return (input, None);
    };
    let looks_like_name = !name.is_empty() && !name.contains(['/', ':', '#']);
    if looks_like_name && !base_folder.join(input).exists() {
        (text, Some(slug(name)))
    } else {
        (input, None)
    }
}

fn parse_location(text: &str, base_folder: &Path, github_url: &str) -> Result<Location> {
    if is_local_path(text) {
        return Ok(Location::Disk(base_folder.join(text)));
    }

    let (address, reference) = match text.split_once('#') {
        Some((address, reference)) => (address, Some(reference)),
        None => (text, None),
    };
    if let Some(url) = ssh_to_https(address) {
        return Ok(git_location(&url, reference, ""));
    }

    let address = expand_shorthand(address, github_url);
    let url = Url::parse(&address)
        .ok()
        .context("it is no path, owner/repo or URL")?;
    ensure!(
        url.username().is_empty() && url.password().is_none(),
        "a URL with a login would be kept in the lock"
    );

    for server in [github_url, PUBLIC_GITHUB_URL] {
        if let Some(path) = address.strip_prefix(&format!("{server}/")) {
            // In the shorthand `owner/repo/raw`, the last part is just a folder's name.
            let is_full_url = text.contains("://");
            if is_full_url && is_github_download(path) {
                return Ok(Location::Web(url));
            }
            return parse_github_path(server, path, reference);
        }
    }

    // GitLab shows a folder at REPOSITORY/-/tree/REFERENCE/FOLDER.
    if let Some((repository, rest)) = address.split_once("/-/tree/") {
        let (reference, folder) = rest.split_once('/').unwrap_or((rest, ""));
        let url = format!("{repository}.git");
        return Ok(git_location(&url, Some(reference), folder));
    }

    // Azure DevOps has `/_git/` in a repository's URL, in place of the usual suffix.
    let is_git_url = address.ends_with(".git") || address.contains("/_git/");
    match url.scheme() {
        "file" => Ok(git_location(&address, reference, "")),
        "http" | "https" if is_git_url => Ok(git_location(&address, reference, "")),
        "http" | "https" => Ok(Location::Web(url)),
        scheme => bail!("{scheme} URLs cannot be fetched"),
    }
}

/// This goes by the text alone, because `owner/repo` must mean the same in every folder.
fn is_local_path(text: &str) -> bool {
    let is_bare_name = !text.is_empty() && !text.contains(['/', ':']);
    text.starts_with(['.', '/']) || is_bare_name
}

/// Turns `owner/repo` and the other short forms into a URL. Anything else is left as it is.
fn expand_shorthand(address: &str, github_url: &str) -> String {
    match address.split_once(':') {
        Some(("gitlab", path)) => format!("https://gitlab.com/{path}.git"),
        Some(("github", path)) => format!("{github_url}/{path}"),
        Some(_) => address.to_owned(),
        None if address.starts_with("github.com/") => format!("https://{address}"),
        None => format!("{github_url}/{address}"),
    }
}

/// Returns whether a path on GitHub leads to a file to download, such as `owner/repo/archive/…`.
fn is_github_download(path: &str) -> bool {
    matches!(
        path_parts(path)[..],
        [_, _, "archive" | "releases" | "raw", ..]
    )
}

/// Parses `owner/repo`, which may be followed by a folder, or by the path of the web page that
/// shows a folder or a SKILL.md. Such a page's path names its reference itself.
fn parse_github_path(server: &str, path: &str, reference: Option<&str>) -> Result<Location> {
    let parts = path_parts(path);
    let [owner, repository, rest @ ..] = &parts[..] else {
        bail!("it names no repository")
    };
    let repository = repository.trim_end_matches(".git");
    let url = format!("{server}/{owner}/{repository}.git");

    Ok(match rest {
        ["blob", page_reference, folder @ .., "SKILL.md"]
        | ["tree", page_reference, folder @ ..] => {
            git_location(&url, Some(page_reference), &folder.join("/"))
        }
        folder => git_location(&url, reference, &folder.join("/")),
    })
}

fn path_parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !part.is_empty()).collect()
}

fn git_location(url: &str, reference: Option<&str>, folder: &str) -> Location {
    Location::Git(GitLocation {
        url: url.to_owned(),
        reference: reference.map(String::from),
        folder: folder.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(input: &str) -> Result<Source> {
        Source::parse(input, Path::new("/here"), "https://hub.test")
    }

    #[test]
    fn every_form_of_a_git_source_is_understood() {
        for (input, expected_location, expected_skill) in [
            (
                "o/r",
                git_location("https://hub.test/o/r.git", None, ""),
                None,
            ),
            (
                "o/r/raw",
                git_location("https://hub.test/o/r.git", None, "raw"),
                None,
            ),
            (
                "github:o/r/a/b@My Skill",
                git_location("https://hub.test/o/r.git", None, "a/b"),
                Some("my-skill"),
            ),
            (
                "o/r#fix/1@s",
                git_location("https://hub.test/o/r.git", Some("fix/1"), ""),
                Some("s"),
            ),
            (
                "https://github.com/o/r/tree/v1/a",
                git_location("https://github.com/o/r.git", Some("v1"), "a"),
                None,
            ),
            (
                "github.com/o/r/blob/v1/a/SKILL.md",
                git_location("https://github.com/o/r.git", Some("v1"), "a"),
                None,
            ),
            (
                "https://lab.test/g/h/r/-/tree/v1/a",
                git_location("https://lab.test/g/h/r.git", Some("v1"), "a"),
                None,
            ),
            (
                "git@lab.test:o/r.git",
                git_location("https://lab.test/o/r.git", None, ""),
                None,
            ),
            (
                "file:///r#main",
                git_location("file:///r", Some("main"), ""),
                None,
            ),
        ] {
            let source = parse(input).unwrap();
            assert_eq!(source.location, expected_location);
            assert_eq!(source.skill.as_deref(), expected_skill);
        }
    }

    #[test]
    fn a_github_download_is_not_taken_for_a_folder() {
        let url = "https://hub.test/o/r/archive/v1.zip";
        let expected_location = Location::Web(url.parse().unwrap());
        assert_eq!(parse(url).unwrap().location, expected_location);
    }

    #[test]
    fn an_unusable_source_says_why() {
        for (input, expected) in [
            ("ftp://hub.test/a", "ftp URLs cannot be fetched"),
            ("http://me:canary@hub.test/a.git", "a URL with a login"),
            ("github:o", "it names no repository"),
        ] {
            let error = parse(input).err().unwrap().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn the_text_in_the_lock_file_parses_to_the_same_location() {
        let pieces = [
            "o", "/", "@", "#", ":", "https://", "github:", "git@", ".", ".git", "tree", "é",
            "/-/tree/", " ",
        ];
        for seed in 0..5000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let input: String = (0..random.usize(..8))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let Ok(source) = parse(&input) else {
                continue;
            };

            let locked_source = parse(&format!("{}@name", source.text)).unwrap();
            assert_eq!(locked_source.location, source.location, "{input}");
        }
    }
}
