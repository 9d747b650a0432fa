//! Parsing the ways in which people refer to an issue or a pull request.

use url::Url;

use super::repo_name::RepoName;

/// An issue or a pull request, written as a URL, `owner/repo#42`, `#42` or `42`.
#[derive(Debug, Clone, PartialEq)]
pub struct IssueReference {
    /// Only a URL has a host. It is given here without `www.`.
    pub host: Option<String>,
    pub repo: Option<RepoName>,
    pub number: u64,
}

impl IssueReference {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        // A short form has one slash at most, in `owner/repo`.
        let is_url = text.matches('/').count() > 1;
        if is_url {
            Self::parse_url(text)
        } else {
            Self::parse_short_form(text)
        }
    }

    fn parse_short_form(text: &str) -> Option<Self> {
        let (repo, number) = text.rsplit_once('#').unwrap_or(("", text));
        let repo = if repo.is_empty() {
            None
        } else {
            Some(repo.parse().ok()?)
        };
        Some(Self {
            host: None,
            repo,
            number: parse_number(number)?,
        })
    }

    /// The URL may lack its scheme, and may go on after the number, as in `/pull/42/files`.
    fn parse_url(text: &str) -> Option<Self> {
        let url = if text.contains("://") {
            Url::parse(text).ok()?
        } else {
            Url::parse(&format!("https://{text}")).ok()?
        };
        let segments: Vec<&str> = url.path_segments()?.collect();
        let [owner, name, "issues" | "pull", number, ..] = segments[..] else {
            return None;
        };
        Some(Self {
            host: Some(url.host_str()?.trim_start_matches("www.").to_owned()),
            repo: Some(format!("{owner}/{name}").parse().ok()?),
            number: parse_number(number)?,
        })
    }
}

fn parse_number(text: &str) -> Option<u64> {
    text.parse().ok().filter(|number| *number > 0)
}

#[cfg(test)]
mod tests {
    use super::*;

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
        let mut checked_count = 0;
        for seed in 0..50_000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(1..9))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let Some(reference) = IssueReference::parse(&text) else {
                continue;
            };
            let Some(repo) = reference.repo else { continue };

            let name = repo.to_string();
            let segments: Vec<&str> = name.split('/').collect();
            assert_eq!(segments.len(), 2, "{text}");
            assert!(!segments.contains(&".."), "{text}");
            assert!(!name.contains(['%', '?', '#', ' ']), "{text}");
            assert!(reference.number > 0, "{text}");
            checked_count += 1;
        }
        assert!(checked_count > 0);
    }
}
