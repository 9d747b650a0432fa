//! Tests the dashboard's logins, against an emulator of GitHub and Google.

use serde_json::{Value, json};

use super::run_scenario;
use crate::support::emulator::Emulator;
use crate::support::machine::free_port;
use crate::support::serve::ServeProcess;
use crate::support::{World, assert_lacks};

/// Returns the emulator's registration of a server on `port` as an OAuth client of `provider`.
fn oauth_client(provider: &str, port: u16) -> Value {
    json!({
        "client_id": "id",
        "client_secret": "canary-secret",
        "name": "Patchproof",
        "redirect_uris": [format!("http://127.0.0.1:{port}/auth/{provider}/callback")],
    })
}

#[test]
fn an_allowed_user_can_log_in_with_github_google_or_the_token() {
    let mut world = World::new();
    let port = free_port();
    let github_seed = json!({
        "users": [{"login": "octo"}, {"login": "stranger"}],
        "oauth_apps": [oauth_client("github", port)],
    });
    let google_seed = json!({
        "users": [
            {"email": "a@team.example"},
            {"email": "b@other.example"},
            {"email": "c@team.example", "email_verified": false},
        ],
        "oauth_clients": [oauth_client("google", port)],
    });
    let Some(github) = Emulator::start(&world, "github", &github_seed) else {
        return;
    };
    let Some(google) = Emulator::start(&world, "google", &google_seed) else {
        return;
    };
    let settings = format!("[server]\ngoogle_issuer = '{}'", google.url);
    world.write_file("patchproof-home/config.toml", settings);
    world.set_variable("GITHUB_API_URL", &github.url);
    world.set_variable("GITHUB_SERVER_URL", &github.url);
    world.set_variable("GITHUB_CLIENT", "id");
    world.set_variable("GITHUB_SECRET", "canary-secret");
    world.set_variable("GOOGLE_OAUTH_CLIENT_ID", "id");
    world.set_variable("GOOGLE_OAUTH_CLIENT_SECRET", "canary-secret");
    world.set_variable("PATCHPROOF_API_TOKEN", "the-token");
    let flags = ["--port", &port.to_string(), "--allow", "Octo,@team.example"];
    let server = ServeProcess::start(&world, &flags);

    let forged_callback = server.get("/auth/github/callback?code=a&state=forged");
    assert_eq!(forged_callback.headers["location"], "/?login=expired");

    run_scenario(&world, &server, "login");
    assert_lacks(&ServeProcess::log(&world), "canary");
}
