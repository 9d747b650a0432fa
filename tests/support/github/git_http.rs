//! Serves git over HTTP with `git http-backend`, behind the authentication that GitHub asks for.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use base64::prelude::*;

use crate::support::http_server::{Request, Response};
use crate::support::machine;

/// Answers a git client's request for one of the repositories under `root`.
pub fn serve(root: &Path, request: &Request, token: &str, may_push: bool) -> Response {
    let credentials = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
    if request.header("authorization") != format!("Basic {credentials}") {
        return Response::new(401, "text/plain", "Invalid username or token.");
    }
    let is_push = format!("{}{}", request.path, request.query).contains("git-receive-pack");
    if is_push && !may_push {
        return Response::new(403, "text/plain", "Permission denied.");
    }
    parse_cgi_output(&run_backend(root, request))
}

/// Runs the backend, which is a CGI program, and returns what it printed.
fn run_backend(root: &Path, request: &Request) -> Vec<u8> {
    let mut backend = Command::new("git")
        .arg("http-backend")
        .env_clear()
        .env("PATH", machine::search_path())
        .env("GIT_PROJECT_ROOT", root)
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("REMOTE_USER", "tester")
        .env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", &request.path)
        .env("QUERY_STRING", &request.query)
        .env("CONTENT_TYPE", request.header("content-type"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let _ = backend.stdin.take().unwrap().write_all(&request.body);
    backend.wait_with_output().unwrap().stdout
}

fn parse_cgi_output(cgi_output: &[u8]) -> Response {
    const BLANK_LINE: &[u8] = b"\r\n\r\n";
    let headers_end = cgi_output
        .windows(BLANK_LINE.len())
        .position(|bytes| bytes == BLANK_LINE)
        .unwrap();
    let headers = String::from_utf8_lossy(&cgi_output[..headers_end]);
    let body = &cgi_output[headers_end + BLANK_LINE.len()..];

    let header = |prefix| headers.lines().find_map(|line| line.strip_prefix(prefix));
    let status = match header("Status: ") {
        Some(code_and_reason) => code_and_reason[..3].parse().unwrap(),
        None => 200,
    };
    let content_type = header("Content-Type: ").unwrap_or("text/plain");
    Response::new(status, content_type, body)
}
