//! Tells the server's addresses from those of other websites.

use std::net::{IpAddr, SocketAddr};

use anyhow::Result;
use url::Url;

use crate::config::ServerSettings;
use crate::failure::FailureKind;
use crate::network::parse_web_url;

/// The addresses under which users reach the server.
pub struct Site {
    listens_on_loopback: bool,
    public_url: Option<Url>,
}

impl Site {
    pub fn new(settings: &ServerSettings, address: SocketAddr) -> Result<Self> {
        let public_url = settings.public_url.as_deref().map(parse_public_url);
        Ok(Self {
            listens_on_loopback: address.ip().is_loopback(),
            public_url: public_url.transpose()?,
        })
    }

    /// Returns the public URL without its final `/`, if one is set.
    pub fn public_origin(&self) -> Option<String> {
        let url = self.public_url.as_ref()?;
        Some(url.origin().ascii_serialization())
    }

    pub fn uses_https(&self) -> bool {
        self.public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https")
    }

    /// Whether a request may have this `Host` header. Only a server that listens on loopback knows
    /// all of its names, so any other accepts every host.
    pub fn accepts_host(&self, host: &str) -> bool {
        let name = name_without_port(host).unwrap_or_default();
        let public_name = self.public_url.as_ref().and_then(Url::host_str);
        !self.listens_on_loopback || is_loopback_name(&name) || public_name == Some(&name)
    }

    /// Whether a request to `host` may have this `Origin` header.
    pub fn accepts_origin(&self, origin: &str, host: &str) -> bool {
        let is_same_host = origin
            .split_once("://")
            .is_some_and(|(_scheme, origin_host)| origin_host == host);
        is_same_host || self.public_origin().as_deref() == Some(origin)
    }
}

fn parse_public_url(text: &str) -> Result<Url> {
    match parse_web_url(text) {
        Some(url) if url.path() == "/" => Ok(url),
        _ => Err(FailureKind::Usage.error(
            format!("the public URL is {text:?}"),
            "Write it like https://patchproof.example.org.",
        )),
    }
}

fn name_without_port(host: &str) -> Option<String> {
    let url = Url::parse(&format!("http://{host}")).ok()?;
    url.host_str().map(String::from)
}

fn is_loopback_name(name: &str) -> bool {
    // An IPv6 address stands in brackets.
    let address = name.trim_matches(['[', ']']).parse::<IpAddr>();
    name == "localhost" || address.is_ok_and(|address| address.is_loopback())
}
