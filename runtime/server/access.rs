//! Who may use the server: anyone on this machine, or else whoever has the token or has logged in.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Result, anyhow, ensure};
use axum::body::Bytes;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use super::reply::{self, Refusal, Reply, header};
use super::{Service, Shared};
use crate::config::ServerSettings;
use crate::failure::FailureKind;
use crate::store::ledger::Ledger;

const LOGIN_COOKIE: &str = "patchproof_login";
const LOGIN_SECONDS: i64 = 12 * 3600;
const TOKEN_HOLDER: &str = "token:";
const SHORTEST_TOKEN: usize = 16;
const WAYS: &str =
    "Set PATCHPROOF_API_TOKEN, or set up login by GitHub or Google as docs/server.md describes.";

pub struct Gate {
    /// Signs cookies. It holds the token, so that a new token ends every login.
    key: String,
    on_loopback: bool,
    public_url: Option<Url>,
}

pub fn random_text() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| anyhow!("the system gives no random bytes: {error}"))?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}

pub fn mac(key: &str, message: &[u8]) -> Hmac<Sha256> {
    #[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
    Hmac::<Sha256>::new_from_slice(key.as_bytes())
        .expect("a key")
        .chain_update(message)
}

fn needs_login(own: &ServerSettings) -> bool {
    own.credentials.api_token.is_some()
        || own.credentials.github.is_some()
        || own.credentials.google.is_some()
}

pub fn check_settings(own: &ServerSettings, address: SocketAddr) -> Result<()> {
    let (credentials, wrong) = (&own.credentials, |problem, hint| {
        FailureKind::Usage.error(problem, hint)
    });
    let is_exposed = !address.ip().is_loopback() || own.public_url.is_some();
    ensure!(
        needs_login(own) || !is_exposed,
        wrong("anyone who can reach this server could use it", WAYS)
    );
    if !needs_login(own) && credentials.webhook_secret.is_some() {
        tracing::warn!(
            "There is no login, so let a tunnel or a proxy pass on /webhook alone. {WAYS}"
        );
    }
    let has_oauth = credentials.github.is_some() || credentials.google.is_some();
    ensure!(
        !has_oauth || !own.allow.is_empty(),
        wrong(
            "nobody is allowed to log in",
            "Name them with --allow, or `allow` under [server]."
        )
    );
    let is_short = is_exposed
        && credentials
            .api_token
            .as_ref()
            .is_some_and(|token| token.expose().len() < SHORTEST_TOKEN);
    ensure!(
        !is_short,
        wrong(
            "PATCHPROOF_API_TOKEN could be guessed",
            "Use at least 16 characters, as from `openssl rand -hex 32`."
        )
    );
    Ok(())
}

impl Gate {
    pub fn new(own: &ServerSettings, address: SocketAddr, ledger: &Ledger) -> Result<Self> {
        let parse = |url: &String| {
            let usable = crate::network::parse_web_url(url).filter(|url| url.path() == "/");
            usable.ok_or_else(|| {
                FailureKind::Usage.error(
                    format!("the public URL is {url:?}"),
                    "Write it like https://patchproof.example.org.",
                )
            })
        };
        let token = own
            .credentials
            .api_token
            .as_ref()
            .map_or("", |token| token.expose());
        Ok(Self {
            key: ledger.get_or_insert_key("cookies", &random_text()?)? + token,
            on_loopback: address.ip().is_loopback(),
            public_url: own.public_url.as_ref().map(parse).transpose()?,
        })
    }

    /// Without a final `/`.
    pub fn public_origin(&self) -> Option<String> {
        self.public_url
            .as_ref()
            .map(|url| url.origin().ascii_serialization())
    }

    /// A `Set-Cookie` value that holds `text` for so many seconds, and that nobody else can make.
    pub fn cookie(&self, name: &str, text: &str, seconds: i64) -> String {
        let claim = format!(
            "{}.{}",
            BASE64_URL_SAFE_NO_PAD.encode(text),
            Timestamp::now().as_second() + seconds
        );
        let proof = BASE64_URL_SAFE_NO_PAD.encode(
            mac(&self.key, format!("{name}={claim}").as_bytes())
                .finalize()
                .into_bytes(),
        );
        let secure = if self
            .public_url
            .as_ref()
            .is_some_and(|url| url.scheme() == "https")
        {
            "; Secure"
        } else {
            ""
        };
        format!("{name}={claim}.{proof}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}")
    }

    pub fn read_cookie(&self, headers: &HeaderMap, name: &str) -> Option<String> {
        let mut cookies = header(headers, "cookie")?.split(';').map(str::trim);
        let (signed, proof) = cookies
            .find(|cookie| cookie.split('=').next() == Some(name))?
            .rsplit_once('.')?;
        mac(&self.key, signed.as_bytes())
            .verify_slice(&BASE64_URL_SAFE_NO_PAD.decode(proof).ok()?)
            .ok()?;
        let (text, expiry) = signed.split_once('=')?.1.split_once('.')?;
        let text = String::from_utf8(BASE64_URL_SAFE_NO_PAD.decode(text).ok()?).ok();
        text.filter(|_| {
            expiry
                .parse()
                .is_ok_and(|expiry: i64| expiry > Timestamp::now().as_second())
        })
    }

    pub fn login_cookie(&self, user: &str) -> String {
        self.cookie(LOGIN_COOKIE, user, LOGIN_SECONDS)
    }
}

impl Service {
    /// `user` is `github:LOGIN` or `google:ADDRESS`. A login has no `@`, so neither can pass for the other.
    pub(super) fn allows(&self, user: &str) -> bool {
        let name = user
            .split_once(':')
            .map_or("", |(_, name)| name)
            .to_lowercase();
        let is_address = user.starts_with("google:");
        let matches =
            |entry: String| entry == name || entry.starts_with('@') && name.ends_with(&entry);
        name.contains('@') == is_address
            && self
                .own
                .allow
                .iter()
                .map(|entry| entry.to_lowercase())
                .any(matches)
    }

    fn is_token(&self, given: &str) -> bool {
        // Comparing MACs takes the same time for any guess.
        let digest = |text: &str| mac(&self.gate.key, text.as_bytes()).finalize();
        self.own
            .credentials
            .api_token
            .as_ref()
            .is_some_and(|token| digest(token.expose()) == digest(given.trim()))
    }

    fn user(&self, headers: &HeaderMap) -> Option<String> {
        let bearer = header(headers, "authorization").and_then(|value| value.split_once(' '));
        if !needs_login(&self.own) {
            Some("local:".into())
        } else if bearer.is_some_and(|(scheme, token)| {
            scheme.eq_ignore_ascii_case("bearer") && self.is_token(token)
        }) {
            Some(TOKEN_HOLDER.into())
        } else {
            self.gate
                .read_cookie(headers, LOGIN_COOKIE)
                .filter(|user| user == TOKEN_HOLDER || self.allows(user))
        }
    }
}

/// The name of whoever made a request, for the log.
#[derive(Clone)]
pub struct User(pub String);

/// Keeps other sites out: a page that calls us has another Origin, and one whose name now points here another Host.
pub async fn check_site(State(service): Shared, request: Request, next: Next) -> Reply {
    let (gate, host) = (
        &service.gate,
        header(request.headers(), "host")
            .unwrap_or_default()
            .to_lowercase(),
    );
    let name = Url::parse(&format!("http://{host}"))
        .ok()
        .and_then(|url| url.host_str().map(String::from))
        .unwrap_or_default();
    let is_loopback = name == "localhost"
        || name
            .trim_matches(['[', ']'])
            .parse()
            .is_ok_and(|ip: IpAddr| ip.is_loopback());
    if gate.on_loopback
        && !is_loopback
        && gate.public_url.as_ref().and_then(Url::host_str) != Some(&name)
    {
        return Err(Refusal::new(
            403,
            "the server does not go by that name",
            "Behind a proxy, set `public_url`.",
        ));
    }
    let is_own = |origin: &str| {
        origin.split_once("://").is_some_and(|(_, own)| own == host)
            || gate.public_origin().as_deref() == Some(origin)
    };
    if request
        .headers()
        .get(header::ORIGIN)
        .is_some_and(|origin| !origin.to_str().is_ok_and(is_own))
    {
        return Err(Refusal::new(
            403,
            "the request comes from another site",
            "Use the dashboard at the server's own address.",
        ));
    }
    Ok(next.run(request).await)
}

pub async fn require_user(State(service): Shared, mut request: Request, next: Next) -> Reply {
    let unknown = || {
        Refusal::new(
            401,
            "you are not logged in",
            "Send `Authorization: Bearer TOKEN`, or log in on the dashboard.",
        )
    };
    let is_forwarded = ["forwarded", "x-forwarded-for", "x-real-ip"]
        .iter()
        .any(|n| request.headers().contains_key(*n));
    if is_forwarded && !needs_login(&service.own) {
        return Err(Refusal::new(
            403,
            "the request came through a proxy, and the server has no login",
            WAYS,
        ));
    }
    let user = service.user(request.headers()).ok_or_else(unknown)?;
    request.extensions_mut().insert(User(user));
    Ok(next.run(request).await)
}

pub async fn me(State(service): Shared, headers: HeaderMap) -> Response {
    let credentials = &service.own.credentials;
    let ways = [
        ("github", credentials.github.is_some()),
        ("google", credentials.google.is_some()),
        ("token", credentials.api_token.is_some()),
    ];
    let ways: Vec<_> = ways
        .into_iter()
        .filter_map(|(name, is_on)| is_on.then_some(name))
        .collect();
    reply::json(
        200,
        &json!({"user": service.user(&headers), "logins": ways}),
    )
}

pub async fn log_in_by_token(State(service): Shared, body: Bytes) -> Reply {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    if !service.is_token(body["token"].as_str().unwrap_or_default()) {
        return Err(Refusal::new(
            401,
            "that is not the token",
            "It is the server's PATCHPROOF_API_TOKEN.",
        ));
    }
    Ok((
        [(header::SET_COOKIE, service.gate.login_cookie(TOKEN_HOLDER))],
        reply::json(200, &json!({})),
    )
        .into_response())
}

pub async fn log_out(State(service): Shared) -> Response {
    (
        [(header::SET_COOKIE, service.gate.cookie(LOGIN_COOKIE, "", 0))],
        reply::json(200, &json!({})),
    )
        .into_response()
}
