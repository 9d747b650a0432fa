//! Tests of whom the server lets in.

use serde_json::json;

use crate::support::serve::{ServeProcess, send};
use crate::support::{World, assert_has};

const API_TOKEN: &str = "canary-api-token-0123456789";

type Headers<'a> = &'a [(&'a str, &'a str)];

fn get_status(server: &ServeProcess, path: &str, headers: Headers) -> u16 {
    let url = format!("{}{path}", server.url);
    send(&url, headers, None).unwrap().status
}

#[test]
fn on_loopback_other_host_names_and_other_sites_are_refused() {
    let world = World::new();
    let server = ServeProcess::start(&world, &[]);
    let same_site = [("host", "localhost:1"), ("origin", "http://localhost:1")];
    let cases: [(Headers, u16); 7] = [
        (&same_site, 200),
        (&[("host", "[::1]:1")], 200),
        // A page can reach loopback under its own name by DNS rebinding.
        (&[("host", "rebound.example")], 403),
        (&[("host", "127.0.0.1.example")], 403),
        // These requests come from a page that the server did not serve.
        (&[("origin", "https://other.example")], 403),
        (&[("origin", "http://127.0.0.1:1")], 403),
        (&[("origin", "null")], 403),
    ];

    for (headers, expected_status) in cases {
        for path in ["/runs", "/"] {
            let status = get_status(&server, path, headers);
            assert_eq!(status, expected_status, "{path} with {headers:?}");
        }
    }

    // A request through a proxy is not local, but a load balancer may ask for the health.
    let through_proxy = [("x-forwarded-for", "192.0.2.1")];
    assert_eq!(get_status(&server, "/runs", &through_proxy), 403);
    let from_balancer = [("host", "balancer.example")];
    assert_eq!(get_status(&server, "/health", &from_balancer), 200);

    let dashboard = server.get("/");
    let policy = &dashboard.headers["content-security-policy"];
    assert_has(policy.to_str().unwrap(), "default-src 'none'");
}

#[track_caller]
fn assert_refuses_to_start(world: &World, flags: &[&str], expected_message: &str) {
    let result = world.run(&[&["serve", "--port", "0"], flags].concat());
    result.assert_status("error", 2);
    assert_has(&result.reason_and_hint(), expected_message);
}

#[test]
fn a_server_that_others_could_reach_does_not_start_without_a_way_to_log_in() {
    let mut world = World::new();
    let on_all_interfaces = ["--host", "0.0.0.0"];
    let behind_proxy = ["--public-url", "https://patchproof.example"];
    assert_refuses_to_start(&world, &on_all_interfaces, "Set PATCHPROOF_API_TOKEN");
    assert_refuses_to_start(&world, &behind_proxy, "Set PATCHPROOF_API_TOKEN");

    world.set_variable("PATCHPROOF_API_TOKEN", "short");
    assert_refuses_to_start(&world, &on_all_interfaces, "could be guessed");

    world.set_variable("GITHUB_CLIENT", "id");
    assert_refuses_to_start(&world, &[], "only one of GITHUB_CLIENT and GITHUB_SECRET");

    world.set_variable("GITHUB_SECRET", "secret");
    assert_refuses_to_start(&world, &[], "nobody is allowed");
}

/// Asserts that every route in the OpenAPI document needs credentials, except the two public ones.
fn assert_routes_need_credentials(server: &ServeProcess) {
    let document = server.get("/openapi.json").json;
    for (path, methods) in document["paths"].as_object().unwrap() {
        if path == "/health" || path == "/webhook" {
            continue;
        }
        let reply = if methods["get"].is_object() {
            server.get(path)
        } else {
            server.post(path, json!({}))
        };
        assert_eq!(reply.status, 401, "{path}");
    }
}

#[test]
fn with_a_token_every_route_with_data_needs_it_or_its_cookie() {
    let mut world = World::new();
    world.set_variable("PATCHPROOF_API_TOKEN", API_TOKEN);
    let server = ServeProcess::start(&world, &["--public-url", "https://patchproof.example"]);
    assert_routes_need_credentials(&server);

    // Only the right token is exchanged for a cookie.
    let wrong_login = server.post("/auth/token", json!({"token": "guess"}));
    assert_eq!(wrong_login.status, 401);
    let login = server.post("/auth/token", json!({"token": API_TOKEN}));
    let set_cookie = login.headers["set-cookie"].to_str().unwrap();
    assert_has(set_cookie, "HttpOnly; SameSite=Lax; Secure");

    let cookie = set_cookie.split(';').next().unwrap();
    let cookie_with_later_expiry = cookie.replacen('.', ".9", 1);
    let bearer = format!("Bearer {API_TOKEN}");
    let truncated_bearer = &bearer[..bearer.len() - 1];
    let bearer_from_public_site = [
        ("authorization", bearer.as_str()),
        ("host", "patchproof.example"),
        ("origin", "https://patchproof.example"),
    ];
    let cookie_from_other_site = [("cookie", cookie), ("origin", "https://other.example")];
    let cases: [(Headers, u16); 5] = [
        (&bearer_from_public_site, 200),
        (&[("cookie", cookie)], 200),
        (&cookie_from_other_site, 403),
        (&[("cookie", &cookie_with_later_expiry)], 401),
        (&[("authorization", truncated_bearer)], 401),
    ];
    for (headers, expected_status) in cases {
        let status = get_status(&server, "/runs", headers);
        assert_eq!(status, expected_status, "{headers:?}");
    }
    world.assert_no_leak_of(&[API_TOKEN]);

    // The cookie survives a restart, but not a change of the token.
    drop(server);
    let server = ServeProcess::start(&world, &[]);
    assert_eq!(get_status(&server, "/runs", &[("cookie", cookie)]), 200);
    drop(server);
    world.set_variable("PATCHPROOF_API_TOKEN", "another");
    let server = ServeProcess::start(&world, &[]);
    assert_eq!(get_status(&server, "/runs", &[("cookie", cookie)]), 401);
}
