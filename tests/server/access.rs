//! Who gets in.

use super::*;

const API_TOKEN: &str = "canary-api-token-0123456789";

fn status(server: &Served, path: &str, headers: &[(&str, &str)]) -> u16 {
    send(&format!("{}{path}", server.url), headers, None)
        .unwrap()
        .status
}

#[test]
fn on_loopback_other_names_and_other_sites_are_refused() {
    let world = World::new();
    let server = Served::start(&world, &[]);
    for (headers, expected) in [
        (
            &[("host", "localhost:1"), ("origin", "http://localhost:1")][..],
            200,
        ),
        (&[("host", "[::1]:1")], 200),
        (&[("host", "rebound.example")], 403),
        (&[("host", "127.0.0.1.example")], 403),
        (&[("origin", "https://other.example")], 403),
        (&[("origin", "http://127.0.0.1:1")], 403),
        (&[("origin", "null")], 403),
    ] {
        assert_eq!(
            ["/runs", "/"].map(|path| status(&server, path, headers)),
            [expected; 2],
            "{headers:?}"
        );
    }
    assert_eq!(
        status(&server, "/runs", &[("x-forwarded-for", "192.0.2.1")]),
        403
    );
    assert_eq!(
        status(&server, "/health", &[("host", "balancer.example")]),
        200
    );
    assert_has(
        server.get("/").headers["content-security-policy"]
            .to_str()
            .unwrap(),
        "default-src 'none'",
    );
}

#[test]
fn a_server_that_others_could_reach_does_not_start_without_a_way_to_log_in() {
    let mut world = World::new();
    let complaint = |world: &World, flags: &[&str]| {
        world
            .run(&[&["serve", "--port", "0"], flags].concat())
            .expect("error", 2)
            .complaint()
    };
    assert_has(
        &complaint(&world, &["--host", "0.0.0.0"]),
        "Set PATCHPROOF_API_TOKEN",
    );
    assert_has(
        &complaint(&world, &["--public-url", "https://patchproof.example"]),
        "Set PATCHPROOF_API_TOKEN",
    );
    world.set("PATCHPROOF_API_TOKEN", "short");
    assert_has(
        &complaint(&world, &["--host", "0.0.0.0"]),
        "could be guessed",
    );
    world.set("GITHUB_CLIENT", "id");
    assert_has(
        &complaint(&world, &[]),
        "only one of GITHUB_CLIENT and GITHUB_SECRET",
    );
    world.set("GITHUB_SECRET", "secret");
    assert_has(&complaint(&world, &[]), "nobody is allowed");
}

#[test]
fn with_a_token_every_route_with_data_needs_it_or_its_cookie() {
    let mut world = World::new();
    world.set("PATCHPROOF_API_TOKEN", API_TOKEN);
    let server = Served::start(&world, &["--public-url", "https://patchproof.example"]);
    let document = server.get("/openapi.json").json;
    for (path, methods) in document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| !["/health", "/webhook"].contains(&path.as_str()))
    {
        let answer = if methods["get"].is_object() {
            server.get(path)
        } else {
            server.post(path, json!({}))
        };
        assert_eq!(answer.status, 401, "{path}");
    }
    assert_eq!(
        server.post("/auth/token", json!({"token": "guess"})).status,
        401
    );
    let set = server
        .post("/auth/token", json!({"token": API_TOKEN}))
        .headers["set-cookie"]
        .to_str()
        .unwrap()
        .to_owned();
    assert_has(&set, "HttpOnly; SameSite=Lax; Secure");
    let (cookie, bearer) = (
        set.split(';').next().unwrap(),
        format!("Bearer {API_TOKEN}"),
    );
    let extended = cookie.replacen('.', ".9", 1);
    for (headers, expected) in [
        (
            &[
                ("authorization", &*bearer),
                ("host", "patchproof.example"),
                ("origin", "https://patchproof.example"),
            ][..],
            200,
        ),
        (&[("cookie", cookie)], 200),
        (
            &[("cookie", cookie), ("origin", "https://other.example")],
            403,
        ),
        (&[("cookie", &extended)], 401),
        (&[("authorization", &bearer[..bearer.len() - 1])], 401),
    ] {
        assert_eq!(status(&server, "/runs", headers), expected, "{headers:?}");
    }
    world.assert_nothing_holds(&[API_TOKEN]);

    drop(server);
    assert_eq!(
        status(&Served::start(&world, &[]), "/runs", &[("cookie", cookie)]),
        200
    );
    world.set("PATCHPROOF_API_TOKEN", "another");
    assert_eq!(
        status(&Served::start(&world, &[]), "/runs", &[("cookie", cookie)]),
        401
    );
}
