//! An HTTP server on loopback, one request at a time.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;

pub struct Request {
    pub method: String,
    pub path: String,
    pub query: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: body.into(),
        }
        .with("content-type", content_type)
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

pub struct Server {
    pub url: String,
    /// Before each answer. Other requests go on meanwhile.
    pub delay: Arc<OnceLock<Duration>>,
    inner: Arc<tiny_http::Server>,
}

impl Server {
    /// A request that `handle` answers with `None` is left waiting.
    pub fn start(mut handle: impl FnMut(&Request) -> Option<Response> + Send + 'static) -> Self {
        let inner = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let (url, server) = (format!("http://{}", inner.server_addr()), inner.clone());
        let delay = Arc::<OnceLock<Duration>>::default();
        let own_delay = delay.clone();
        std::thread::spawn(move || {
            let mut waiting = Vec::new();
            for mut incoming in server.incoming_requests() {
                let mut body = Vec::new();
                incoming.as_reader().read_to_end(&mut body).unwrap();
                let (path, query) = incoming
                    .url()
                    .split_once('?')
                    .unwrap_or((incoming.url(), ""));
                let headers = incoming
                    .headers()
                    .iter()
                    .map(|h| (h.field.to_string().to_lowercase(), h.value.to_string()));
                let method = incoming.method().to_string();
                match handle(&Request {
                    method,
                    path: path.into(),
                    query: query.into(),
                    headers: headers.collect(),
                    body,
                }) {
                    Some(Response {
                        status,
                        headers,
                        body,
                    }) => {
                        let mut response =
                            tiny_http::Response::from_data(body).with_status_code(status);
                        for (name, value) in headers {
                            response
                                .add_header(tiny_http::Header::from_bytes(name, value).unwrap());
                        }
                        match own_delay.get().copied() {
                            Some(delay) => drop(std::thread::spawn(move || {
                                std::thread::sleep(delay);
                                incoming.respond(response)
                            })),
                            None => drop(incoming.respond(response)),
                        }
                    }
                    None => waiting.push(incoming),
                }
            }
        });
        Self { url, delay, inner }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.inner.unblock();
    }
}
