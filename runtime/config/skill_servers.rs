//! Finds the registry that lists skills, and the GitHub server that they are fetched from.

use anyhow::Result;

use super::github_access::PUBLIC_GITHUB_URL;
use crate::failure::FailureKind;
use crate::network::parse_web_url;
use crate::skills::{HostEnvironment, SkillServers};

const PUBLIC_REGISTRY_URL: &str = "https://skills.sh";

/// Returns the URL of the skill registry, without a trailing `/`.
pub fn registry_url(host: &HostEnvironment) -> Result<String> {
    let url = match host.0.get("SKILLS_API_URL") {
        Some(url) if !url.is_empty() => url.trim_end_matches('/'),
        _ => PUBLIC_REGISTRY_URL,
    };
    if parse_web_url(url).is_none() {
        return Err(FailureKind::Usage.error(
            "SKILLS_API_URL is no usable URL",
            format!("Write it like {PUBLIC_REGISTRY_URL}, with no password."),
        ));
    }
    Ok(url.to_owned())
}

/// Makes `servers` fetch what the public registry lists from github.com, without the token for an
/// Enterprise Server.
///
/// That registry's `owner/repo` is on github.com. On an Enterprise Server, anyone could have taken
/// the name of a trusted owner.
pub fn for_discovery(mut servers: SkillServers) -> SkillServers {
    if servers.registry_url == PUBLIC_REGISTRY_URL && servers.github_url != PUBLIC_GITHUB_URL {
        servers.github_url = PUBLIC_GITHUB_URL.into();
        servers.github_token = None;
    }
    servers
}
