//! Git's own HTTP backend, behind the authentication that GitHub asks for.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::*;

use super::server::{Request, Response};

pub fn serve(root: &Path, request: &Request, token: &str, may_push: bool) -> Response {
    if request.header("authorization")
        != format!(
            "Basic {}",
            BASE64_STANDARD.encode(format!("x-access-token:{token}"))
        )
    {
        return Response::new(401, "text/plain", "Invalid username or token.");
    }
    if !may_push && format!("{}{}", request.path, request.query).contains("git-receive-pack") {
        return Response::new(403, "text/plain", "Permission denied.");
    }
    let mut backend = Command::new("git")
        .arg("http-backend")
        .env_clear()
        .env("PATH", super::machine::path())
        .env("GIT_PROJECT_ROOT", root)
        .envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("REMOTE_USER", "tester"),
        ])
        .envs([
            ("REQUEST_METHOD", &request.method),
            ("PATH_INFO", &request.path),
            ("QUERY_STRING", &request.query),
        ])
        .env("CONTENT_TYPE", request.header("content-type"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = backend.stdin.take().unwrap().write_all(&request.body);
    let output = backend.wait_with_output().unwrap().stdout;

    let end = output
        .windows(4)
        .position(|bytes| bytes == b"\r\n\r\n")
        .unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    let field = |name| head.lines().find_map(|line| line.strip_prefix(name));
    let status = field("Status: ").map_or(200, |status| status[..3].parse().unwrap());
    Response::new(
        status,
        field("Content-Type: ").unwrap_or("text/plain"),
        &output[end + 4..],
    )
}
