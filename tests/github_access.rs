//! Ways to reach GitHub: as an App, from a fork, under rate limits, and through a proxy with a private CA.

use std::process::Command;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::support::github::{Mishap, TOKEN};
use crate::support::machine::{git, output};
use crate::support::script::*;
use crate::support::server::Response;
use crate::support::{World, assert_has};

fn app_world() -> World {
    let mut world = World::new();
    world.github.install_app(&world.root.join("app.pem"));
    world.variables.remove("GITHUB_TOKEN");
    world.put(".env", "GITHUB_APP_ID=7\nGITHUB_PRIVATE_KEY_PATH=app.pem\n");
    world
}

#[test]
fn an_apps_token_is_renewed_when_it_ends_during_the_run() {
    let world = app_world();
    let (state, mut script) = (world.github.shared_state(), good_fix());
    world.github.state().issue["body"] = json!(format!("I pasted {TOKEN}.1 here."));
    script.insert(
        1,
        Answer::Meanwhile(Box::new(move || {
            state.lock().unwrap().app.as_mut().unwrap().issued += 1
        })),
    );
    world.run_issue(script, &[]).expect("verified", 0);
    assert_eq!(world.github.state().app.as_ref().unwrap().issued, 3);
    world.github.only_pull();
    world.assert_nothing_holds(&[TOKEN, "PRIVATE KEY-----\nMII"]);
    world
        .run(&["doctor", "--only", "github"])
        .expect("passed", 0);
}

#[test]
fn a_token_near_its_end_is_not_used_and_a_wrong_key_is_named() {
    let mut world = app_world();
    world.set("GITHUB_INSTALLATION_ID", "100");
    world.github.state().app.as_mut().unwrap().lifetime = SignedDuration::from_secs(60);
    world
        .run_issue(vec![plan(&["a"])], &["--dry-run"])
        .expect("planned", 0);
    assert!(world.github.state().app.as_ref().unwrap().issued > 3);
    assert!(
        !world
            .github
            .state()
            .requests
            .contains(&"GET /installation".into())
    );

    world.github.install_app(&world.root.join("other.pem"));
    assert_has(
        &world.run_issue(vec![], &[]).expect("error", 4).complaint(),
        "For an App, check its id and key",
    );
    world.put("app.pem", "not a key");
    assert_has(
        &world.run_issue(vec![], &[]).expect("error", 2).complaint(),
        "app.pem: it holds no RSA private key",
    );
}

#[test]
fn without_the_right_to_push_the_pull_request_comes_from_a_fork() {
    let world = World::new();
    world.github.state().read_only = true;
    world.github.state().fork_lag = Some(2);
    world.put("own/config.toml", "fork = false");
    assert_has(
        &world.run_issue(vec![], &[]).expect("error", 4).complaint(),
        "cannot push to octo/calc",
    );
    world.put("own/config.toml", "");

    let ran = world.run_issue(good_fix(), &[]);
    let (pull, branch) = (
        world.github.only_pull(),
        ran.expect("verified", 0).json["branch"].as_str().unwrap(),
    );
    assert_eq!(
        [
            &pull["head"]["repo"]["full_name"],
            &pull["maintainer_can_modify"]
        ],
        [&json!("guest/calc-1"), &json!(false)]
    );
    assert_has(
        &git(
            &world.root.join("github/guest/calc-1.git"),
            &["show", branch],
        ),
        "+    return a + b",
    );
    assert_eq!(world.github.branches(), ["trunk"]);
    assert_has(
        &world
            .run_issue(vec![], &[])
            .expect("declined", 1)
            .complaint(),
        "already has a pull request",
    );
}

#[test]
fn a_repository_that_would_refuse_the_pull_request_costs_nothing() {
    for (fact, value, status, code, complaint) in [
        ("archived", json!(true), "declined", 1, "it is archived"),
        (
            "has_pull_requests",
            json!(false),
            "declined",
            1,
            "turned off",
        ),
        (
            "pull_request_creation_policy",
            json!("collaborators_only"),
            "error",
            4,
            "cannot push",
        ),
    ] {
        let world = World::new();
        world.github.state().facts.insert(fact.into(), value);
        world.github.state().read_only = true;
        assert_has(
            &world
                .run_issue(vec![], &[])
                .expect(status, code)
                .complaint(),
            complaint,
        );
        assert!(
            !world
                .github
                .state()
                .requests
                .contains(&"POST /forks".into())
        );
    }
}

#[test]
fn a_primary_rate_limit_is_waited_out_unless_that_takes_too_long() {
    let world = World::new();
    for (seconds, status, code) in [(0, "planned", 0), (3000, "error", 4)] {
        let reset = (Timestamp::now().as_second() + seconds).to_string();
        let response = Response::json(403, &json!({}))
            .with("x-ratelimit-remaining", "0")
            .with("x-ratelimit-reset", &reset);
        world.github.state().mishaps.push(Mishap {
            route: "GET /issues/42",
            response,
            takes_effect: false,
        });
        assert_has(
            &world
                .run_issue(vec![plan(&["a"])], &["--dry-run"])
                .expect(status, code)
                .stderr,
            "rate limit",
        );
    }
}

/// Answers CONNECT for the two names, ends TLS itself, and passes the rest to the fakes.
async fn proxy(
    listener: TcpListener,
    tls: rustls::ServerConfig,
    fakes: [String; 2],
    asked: Arc<Mutex<Vec<String>>>,
) {
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls));
    while let Ok((mut client, _)) = listener.accept().await {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.push(client.read_u8().await.unwrap());
        }
        let target = String::from_utf8(head)
            .unwrap()
            .split(' ')
            .nth(1)
            .unwrap()
            .to_owned();
        let fake = fakes[usize::from(target.starts_with("model"))].replace("http://", "");
        asked.lock().unwrap().push(target);
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
        let handshake = acceptor.accept(client);
        tokio::spawn(async move {
            tokio::io::copy_bidirectional(
                &mut handshake.await?,
                &mut TcpStream::connect(fake).await?,
            )
            .await
        });
    }
}

#[test]
fn a_proxy_and_a_private_authority_serve_the_api_git_and_the_model() {
    let mut world = World::new();
    let new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    let names =
        "-addext subjectAltName=DNS:github.test,DNS:model.test -addext basicConstraints=CA:FALSE";
    let line = format!(
        "{new} -subj /CN=ca -keyout ca.key -out ca.pem; {new} -subj /CN=fake -CA ca.pem -CAkey ca.key {names} -keyout fake.key -out fake.pem"
    );
    output(
        Command::new("sh")
            .args(["-ec", &line])
            .current_dir(&world.root),
    );
    #[allow(deprecated, reason = "the build has no other provider")]
    let tls = rustls::ServerConfig::builder()
        .with_no_client_auth()
        .with_single_cert(
            vec![CertificateDer::from_pem_file(world.root.join("fake.pem")).unwrap()],
            PrivateKeyDer::from_pem_file(world.root.join("fake.key")).unwrap(),
        );
    let (runtime, asked) = (tokio::runtime::Runtime::new().unwrap(), Arc::default());
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    world.set(
        "HTTPS_PROXY",
        &format!("http://{}", listener.local_addr().unwrap()),
    );
    let fakes = [
        world.github.server.url.clone(),
        world.model.server.url.clone(),
    ];
    runtime.spawn(proxy(listener, tls.unwrap(), fakes, Arc::clone(&asked)));
    world.variables.remove("GITHUB_API_URL");
    world.set("GITHUB_SERVER_URL", "https://github.test");
    world.set("LLM_BASE_URL", "https://model.test/v1");

    assert_has(
        &world
            .run(&["run", "octo/calc#42"])
            .expect("error", 4)
            .complaint(),
        "SSL_CERT_FILE",
    );
    world.set("SSL_CERT_FILE", "ca.pem");
    world.model.script(good_fix());
    world
        .run(&["run", "https://github.test/octo/calc/issues/42"])
        .expect("verified", 0);
    assert_eq!(world.github.branches().len(), 2);
    assert!(asked.lock().unwrap().contains(&"model.test:443".into()));
}
