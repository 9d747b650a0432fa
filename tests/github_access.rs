//! Tests the ways to reach GitHub: as an App, from a fork, under rate limits, and through a proxy
//! with a private certificate authority.

use std::path::Path;
use std::process::Command;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::github::{InjectedResponse, TOKEN};
use crate::support::http_server::{Response, Server};
use crate::support::machine::{git, stdout_of};
use crate::support::script::*;
use crate::support::serve::{ServeProcess, send};
use crate::support::{World, assert_has};

/// A world with no token, whose `.env` names a GitHub App with its key in `app.pem`.
fn world_with_app() -> World {
    let mut world = World::new();
    world.github.install_app(&world.root.join("app.pem"));
    world.variables.remove("GITHUB_TOKEN");
    world.write_file(".env", "GITHUB_APP_ID=7\nGITHUB_PRIVATE_KEY_PATH=app.pem\n");
    world
}

fn issued_token_count(world: &World) -> u32 {
    world.github.state().app.as_ref().unwrap().tokens_issued
}

fn was_requested(world: &World, route: &str) -> bool {
    world.github.state().requests.contains(&route.to_owned())
}

#[test]
fn an_apps_token_is_renewed_when_it_expires_during_the_run() {
    let world = world_with_app();
    // The issue holds the first token that the App will get, which must be redacted too.
    world.github.state().issue["body"] = json!(format!("I pasted {TOKEN}.1 here."));
    let github = world.github.shared_state();
    let expire_the_token = move || github.lock().unwrap().app.as_mut().unwrap().tokens_issued += 1;
    let mut script = good_fix();
    script.insert(1, Answer::Meanwhile(Box::new(expire_the_token)));

    let ran = world.run_issue(script, &[]);

    ran.assert_status("verified", 0);
    // The count includes the first token, the one that displaced it, and the renewal.
    assert_eq!(issued_token_count(&world), 3);
    assert_eq!(world.github.state().pulls.len(), 1);

    // JSON escapes the key's line breaks, so look for a single line of the key as well.
    let key = std::fs::read_to_string(world.root.join("app.pem")).unwrap();
    let key_line = key.lines().nth(1).unwrap();
    world.assert_no_leak_of(&[TOKEN, "PRIVATE KEY-----\nMII", key_line]);

    let doctor = world.run(&["doctor", "--only", "github"]);
    doctor.assert_status("passed", 0);
}

#[test]
fn a_token_that_is_about_to_expire_is_not_reused_and_a_wrong_key_is_named() {
    let mut world = world_with_app();
    world.set_variable("GITHUB_INSTALLATION_ID", "100");
    world.github.state().app.as_mut().unwrap().token_lifetime = SignedDuration::from_secs(60);

    let ran = world.run_issue(vec![plan(&["a"])], &["--dry-run"]);

    ran.assert_status("planned", 0);
    assert!(issued_token_count(&world) > 3);
    // The installation's id is set, so it is not looked up.
    assert!(!was_requested(&world, "GET /installation"));

    // GitHub knows the App by another key.
    world.github.install_app(&world.root.join("other.pem"));
    let ran = world.run_issue(vec![], &[]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "For an App, check its id and key");

    world.write_file("app.pem", "not a key");
    let ran = world.run_issue(vec![], &[]);
    ran.assert_status("error", 2);
    assert_has(
        &ran.reason_and_hint(),
        "app.pem: it holds no RSA private key",
    );
}

#[test]
fn without_the_right_to_push_the_pull_request_comes_from_a_fork() {
    let world = World::new();
    world.github.state().read_only = true;
    // As on GitHub, a new fork takes a moment before it accepts a push.
    world.github.state().fork_lag = Some(2);

    world.write_file("patchproof-home/config.toml", "fork = false");
    let ran = world.run_issue(vec![], &[]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "cannot push to octo/calc");

    world.write_file("patchproof-home/config.toml", "");
    let ran = world.run_issue(good_fix(), &[]);
    ran.assert_status("verified", 0);

    let pull = world.github.only_pull();
    assert_eq!(pull["head"]["repo"]["full_name"], "guest/calc-1");
    assert_eq!(pull["maintainer_can_modify"], false);
    let fork = world.root.join("github/guest/calc-1.git");
    let branch = ran.json["branch"].as_str().unwrap();
    assert_has(&git(&fork, &["show", branch]), "+    return a + b");
    assert_eq!(world.github.branches(), ["trunk"]);

    let second = world.run_issue(vec![], &[]);
    second.assert_status("declined", 1);
    assert_has(&second.reason_and_hint(), "already has a pull request");
}

#[test]
fn a_repository_that_would_refuse_the_pull_request_costs_no_model_call_and_no_fork() {
    let policy = "pull_request_creation_policy";

    // Each row has a field of the repository and its value, and then the status, the exit status
    // and a part of the message.
    for (field, value, status, code, message) in [
        ("archived", json!(true), "declined", 1, "it is archived"),
        (
            "has_pull_requests",
            json!(false),
            "declined",
            1,
            "turned off",
        ),
        (
            policy,
            json!("collaborators_only"),
            "error",
            4,
            "cannot push",
        ),
    ] {
        let world = World::new();
        world
            .github
            .state()
            .repository_overrides
            .insert(field.into(), value);
        world.github.state().read_only = true;

        let ran = world.run_issue(vec![], &[]);

        ran.assert_status(status, code);
        assert_has(&ran.reason_and_hint(), message);
        assert!(!was_requested(&world, "POST /forks"));

        // A run that publishes nothing is still possible there.
        let ran = world.run_issue(vec![plan(&["a"])], &["--dry-run"]);
        ran.assert_status("planned", 0);
    }
}

#[test]
fn a_primary_rate_limit_is_waited_out_unless_that_takes_too_long() {
    let world = World::new();

    for (seconds_until_reset, status, code) in [(0, "planned", 0), (3000, "error", 4)] {
        let reset = Timestamp::now().as_second() + seconds_until_reset;
        let response = Response::json(403, &json!({}))
            .with_header("x-ratelimit-remaining", "0")
            .with_header("x-ratelimit-reset", &reset.to_string());
        world
            .github
            .state()
            .injected_responses
            .push(InjectedResponse {
                route: "GET /issues/42",
                response,
                takes_effect: false,
            });

        let ran = world.run_issue(vec![plan(&["a"])], &["--dry-run"]);

        ran.assert_status(status, code);
        assert_has(&ran.stderr, "rate limit");
    }
}

#[test]
fn a_login_outlasts_an_outage_but_never_redeems_its_code_twice() {
    let unavailable = Response::json(503, &json!({})).with_header("retry-after", "0");
    let mut responses = [
        ("POST", unavailable.clone()),
        ("POST", Response::json(200, &json!({"access_token": "a"}))),
        ("GET", unavailable),
        ("GET", Response::json(200, &json!({"login": "octo"}))),
    ]
    .into_iter();
    let github = Server::start(move |request| {
        let (method, response) = responses.next()?;
        assert_eq!(request.method, method);
        Some(response)
    });
    let mut world = World::new();
    world.set_variable("GITHUB_API_URL", &github.url);
    world.set_variable("GITHUB_SERVER_URL", &github.url);
    world.set_variable("GITHUB_CLIENT", "id");
    world.set_variable("GITHUB_SECRET", "secret");
    let server = ServeProcess::start(&world, &["--allow", "octo"]);

    for is_logged_in in [false, true] {
        let start = server.get("/auth/github");
        let header = |name: &str| start.headers[name].to_str().unwrap();
        let (cookie, _) = header("set-cookie").split_once(';').unwrap();
        let (_, query) = header("location").split_once('?').unwrap();
        let callback = format!("{}/auth/github/callback?code=a&{query}", server.url);

        let reply = send(&callback, &[("cookie", cookie)], None).unwrap();

        assert_eq!(reply.headers["location"] == "/", is_logged_in);
    }
}

/// An HTTPS proxy for `github.test` and `model.test`. It ends TLS itself, and passes the plain
/// traffic on to the fake services.
struct Proxy {
    listener: TcpListener,
    tls: ServerConfig,
    github_url: String,
    model_url: String,
    /// The `host:port` of each CONNECT request so far.
    targets: Arc<Mutex<Vec<String>>>,
}

impl Proxy {
    async fn serve(self) {
        let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(self.tls));
        while let Ok((mut client, _)) = self.listener.accept().await {
            let target = read_connect_target(&mut client).await;
            let service_url = if target.starts_with("model") {
                &self.model_url
            } else {
                &self.github_url
            };
            let service_address = service_url.replace("http://", "");
            self.targets.lock().unwrap().push(target);

            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            let handshake = acceptor.accept(client);
            tokio::spawn(async move {
                let mut client = handshake.await?;
                let mut service = TcpStream::connect(service_address).await?;
                tokio::io::copy_bidirectional(&mut client, &mut service).await
            });
        }
    }
}

/// Reads a request of the form `CONNECT host:port HTTP/1.1`, and returns its `host:port`.
async fn read_connect_target(client: &mut TcpStream) -> String {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        head.push(client.read_u8().await.unwrap());
    }
    let head = String::from_utf8(head).unwrap();
    head.split(' ').nth(1).unwrap().to_owned()
}

/// Creates an authority as `ca.pem` in `folder`, and returns the TLS settings of a server with its
/// certificate for the proxy's two names.
fn create_private_authority(folder: &Path) -> ServerConfig {
    let new_certificate =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let extensions =
        "-addext subjectAltName=DNS:github.test,DNS:model.test -addext basicConstraints=CA:FALSE";
    let script = format!(
        "{new_certificate} -subj /CN=ca -keyout ca.key -out ca.pem; \
         {new_certificate} -subj /CN=fake -CA ca.pem -CAkey ca.key {extensions} \
         -keyout fake.key -out fake.pem"
    );
    stdout_of(
        Command::new("sh")
            .args(["-ec", &script])
            .current_dir(folder),
    );

    let certificate = CertificateDer::from_pem_file(folder.join("fake.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("fake.key")).unwrap();
    #[allow(deprecated, reason = "the build has no other provider")]
    let builder = ServerConfig::builder().with_no_client_auth();
    builder.with_single_cert(vec![certificate], key).unwrap()
}

#[test]
fn the_api_git_and_the_model_work_through_a_proxy_with_a_private_authority() {
    let mut world = World::new();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let targets = Arc::default();
    let proxy = Proxy {
        listener: runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap(),
        tls: create_private_authority(&world.root),
        github_url: world.github.server.url.clone(),
        model_url: world.model.server.url.clone(),
        targets: Arc::clone(&targets),
    };
    let proxy_url = format!("http://{}", proxy.listener.local_addr().unwrap());
    runtime.spawn(proxy.serve());
    world.set_variable("HTTPS_PROXY", &proxy_url);
    world.variables.remove("GITHUB_API_URL");
    world.set_variable("GITHUB_SERVER_URL", "https://github.test");
    world.set_variable("LLM_BASE_URL", "https://model.test/v1");

    // The authority is not trusted yet, and the error says how to trust it.
    let ran = world.run(&["run", "octo/calc#42"]);
    ran.assert_status("error", 4);
    assert_has(&ran.reason_and_hint(), "SSL_CERT_FILE");

    world.set_variable("SSL_CERT_FILE", "ca.pem");
    world.model.set_script(good_fix());
    let ran = world.run(&["run", "https://github.test/octo/calc/issues/42"]);
    ran.assert_status("verified", 0);
    assert_eq!(world.github.branches().len(), 2);
    assert!(targets.lock().unwrap().contains(&"model.test:443".into()));
}
