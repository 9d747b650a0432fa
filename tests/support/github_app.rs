//! The fake GitHub's App, number 7. OpenSSL checks its signatures.

use std::path::{Path, PathBuf};
use std::process::Command;

use base64::prelude::*;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::github::{TOKEN, error};
use super::machine::output;
use super::server::{Request, Response};

pub struct App {
    key: PathBuf,
    /// Raising it ends the token that is out.
    pub issued: u32,
    pub lifetime: SignedDuration,
}

impl App {
    pub fn new(key: &Path) -> Self {
        output(
            Command::new("openssl")
                .args(["genrsa", "-traditional", "-out"])
                .arg(key)
                .arg("2048"),
        );
        let copy = key.with_extension("own");
        std::fs::copy(key, &copy).unwrap();
        Self {
            key: copy,
            issued: 0,
            lifetime: SignedDuration::from_hours(1),
        }
    }

    pub fn token(&self) -> String {
        format!("{TOKEN}.{}", self.issued)
    }

    pub fn handle(&mut self, route: &str, request: &Request) -> Option<Response> {
        let routes = [
            "GET /api/v3/app",
            "GET /installation",
            "POST /api/v3/app/installations/100/access_tokens",
        ];
        if !routes.contains(&route) {
            return None;
        } else if self.verify(request.header("authorization")).is_none() {
            return Some(error(401, "A JSON web token could not be decoded"));
        } else if request.method == "GET" {
            return Some(Response::json(200, &json!({"id": 100})));
        }
        self.issued += 1;
        Some(Response::json(
            201,
            &json!({"token": self.token(), "expires_at": Timestamp::now() + self.lifetime}),
        ))
    }

    fn verify(&self, header: &str) -> Option<()> {
        let (signed, signature) = header.strip_prefix("Bearer ")?.rsplit_once('.')?;
        let claims: Value = serde_json::from_slice(
            &BASE64_URL_SAFE_NO_PAD
                .decode(signed.split_once('.')?.1)
                .ok()?,
        )
        .ok()?;
        let [data, proof] = ["data", "signature"].map(|end| self.key.with_extension(end));
        std::fs::write(&data, signed).unwrap();
        std::fs::write(&proof, BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?).unwrap();
        let mut openssl = Command::new("openssl");
        openssl
            .args(["dgst", "-sha256", "-prverify"])
            .arg(&self.key)
            .arg("-signature")
            .arg(proof)
            .arg(data);
        let now = Timestamp::now().as_second();
        let is_timely =
            claims["iat"].as_i64()? < now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
        (openssl.output().unwrap().status.success() && claims["iss"] == 7 && is_timely)
            .then_some(())
    }
}
