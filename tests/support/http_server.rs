//! A small HTTP server on loopback, on which the fake services are built.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use serde_json::Value;

/// A request that a fake service has received.
pub struct Request {
    pub method: String,
    pub path: String,
    /// This is the text after the `?`, still percent-encoded.
    pub query: String,
    /// The names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    /// Returns the value of a header, or an empty string if it is absent. `name` is in lower case.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// Returns the body as JSON, or null if it is not JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }
}

/// A response that a fake service sends.
#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    /// Creates a response whose only header is its content type.
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("content-type".into(), content_type.into())];
        Self {
            status,
            headers,
            body: body.into(),
        }
    }

    /// Creates a response with a JSON body.
    pub fn json(status: u16, body: &Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// Adds a header.
    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }
}

/// A running server on a free port, which stops when this is dropped.
pub struct Server {
    pub url: String,
    delay: Arc<OnceLock<Duration>>,
    listener: Arc<tiny_http::Server>,
}

impl Server {
    /// Starts a server that passes requests to `handle`, one at a time. If `handle` returns `None`,
    /// the request is never answered and its connection stays open.
    pub fn start(mut handle: impl FnMut(&Request) -> Option<Response> + Send + 'static) -> Self {
        let listener = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let delay = Arc::<OnceLock<Duration>>::default();
        let server = Self {
            url: format!("http://{}", listener.server_addr()),
            delay: delay.clone(),
            listener: listener.clone(),
        };

        thread::spawn(move || {
            // Dropping a request would answer it with an error, so these are kept.
            let mut unanswered = Vec::new();
            for mut incoming in listener.incoming_requests() {
                match handle(&read_request(&mut incoming)) {
                    Some(response) => respond(incoming, response, delay.get().copied()),
                    None => unanswered.push(incoming),
                }
            }
        });
        server
    }

    /// Holds back every later response for `delay`, without holding up other requests. This can be
    /// called only once.
    #[allow(dead_code, reason = "only the `fleet` feature's tests use it")]
    pub fn set_delay(&self, delay: Duration) {
        self.delay.set(delay).unwrap();
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

fn read_request(incoming: &mut tiny_http::Request) -> Request {
    let mut body = Vec::new();
    incoming.as_reader().read_to_end(&mut body).unwrap();

    let mut headers = HashMap::new();
    for header in incoming.headers() {
        let name = header.field.to_string().to_lowercase();
        headers.insert(name, header.value.to_string());
    }

    let url = incoming.url();
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    Request {
        method: incoming.method().to_string(),
        path: path.into(),
        query: query.into(),
        headers,
        body,
    }
}

fn respond(incoming: tiny_http::Request, response: Response, delay: Option<Duration>) {
    let mut outgoing =
        tiny_http::Response::from_data(response.body).with_status_code(response.status);
    for (name, value) in response.headers {
        outgoing.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
    }

    // Sending fails if a test has killed the client, which is no fault of the server.
    if let Some(delay) = delay {
        thread::spawn(move || {
            thread::sleep(delay);
            let _ = incoming.respond(outgoing);
        });
    } else {
        let _ = incoming.respond(outgoing);
    }
}
