//! A libgit2 transport that carries git's smart HTTP protocol over Patchproof's HTTP client.
//!
//! That way git and the APIs share one TLS stack, one set of certificates and one set of proxy
//! variables.

use std::cell::{Cell, RefCell};
use std::io::{self, Cursor, Read, Write};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};
use git2::transport::{Service, SmartSubtransport, SmartSubtransportStream, Transport};
use url::Url;

use super::server_message;
use crate::network::{Network, Setback, root_cause};
use crate::secret::Secret;

const PUSH_SERVICE: &str = "git-receive-pack";

/// Where the requests of one git operation go. A redirect changes it for the later requests.
#[derive(Clone)]
pub struct Connection {
    pub url: String,
    pub token: Option<Secret>,
    pub network: Network,
}

/// A failed git operation.
pub struct TransportError {
    pub git_error: git2::Error,
    /// Says what happened at the level of HTTP, of which libgit2 passes on only a message.
    pub cause: FailureCause,
}

/// Why a git operation failed, as far as the last HTTP request shows.
#[derive(Clone, Copy, Default)]
pub enum FailureCause {
    /// Another attempt may succeed.
    Transient(Setback),
    /// The server does not allow this with the token, or hides the repository from it.
    AccessDenied,
    /// The server is unreachable, or the failure is of any other kind.
    #[default]
    Other,
}

// libgit2 has one global table of transports and cannot pass them data of ours. It calls them on
// the operation's thread, so the data goes in and out through these.
thread_local! {
    static CURRENT_CONNECTION: RefCell<Option<Connection>> = const { RefCell::new(None) };
    static FAILURE_CAUSE: Cell<FailureCause> = const { Cell::new(FailureCause::Other) };
}

/// Runs a libgit2 `operation`, and sends its HTTP requests over `connection`.
pub fn run<T>(
    connection: Connection,
    operation: impl FnOnce() -> Result<T, git2::Error>,
) -> Result<T, TransportError> {
    register_once().map_err(|git_error| TransportError {
        git_error,
        cause: FailureCause::Other,
    })?;

    CURRENT_CONNECTION.set(Some(connection));
    let result = operation();
    CURRENT_CONNECTION.set(None);

    let cause = FAILURE_CAUSE.take();
    result.map_err(|git_error| TransportError { git_error, cause })
}

/// Makes libgit2 use this transport for HTTP and HTTPS.
fn register_once() -> Result<(), git2::Error> {
    static IS_REGISTERED: OnceLock<bool> = OnceLock::new();
    let is_registered = *IS_REGISTERED.get_or_init(|| {
        ["http", "https"].into_iter().all(|scheme| {
            // SAFETY: Registering must not race with the creation of a transport. Every transport
            // is created by an operation that `run` starts only after this has finished.
            unsafe { git2::transport::register(scheme, create_transport) }.is_ok()
        })
    });
    if !is_registered {
        let message = "cannot register git's HTTP transport";
        return Err(git2::Error::from_str(message));
    }
    Ok(())
}

fn create_transport(remote: &git2::Remote) -> Result<Transport, git2::Error> {
    let Some(connection) = CURRENT_CONNECTION.with_borrow(Clone::clone) else {
        return Err(git2::Error::from_str("no remote is in use"));
    };
    let subtransport = HttpSubtransport {
        connection: Arc::new(Mutex::new(connection)),
    };
    let is_stateless = true;
    Transport::smart(remote, is_stateless, subtransport)
}

/// Opens an [`Exchange`] for each step of the protocol that libgit2 takes.
struct HttpSubtransport {
    connection: Arc<Mutex<Connection>>,
}

impl SmartSubtransport for HttpSubtransport {
    fn action(
        &self,
        _url: &str,
        service: Service,
    ) -> Result<Box<dyn SmartSubtransportStream>, git2::Error> {
        let service_name = match service {
            Service::UploadPackLs | Service::UploadPack => "git-upload-pack",
            Service::ReceivePackLs | Service::ReceivePack => PUSH_SERVICE,
        };
        Ok(Box::new(Exchange {
            connection: self.connection.clone(),
            service_name,
            is_listing: matches!(service, Service::UploadPackLs | Service::ReceivePackLs),
            request_body: Vec::new(),
            response: None,
            current_chunk: Cursor::default(),
        }))
    }

    fn close(&self) -> Result<(), git2::Error> {
        Ok(())
    }
}

/// One HTTP request and its response, as a stream. Writes collect the request's body, and the first
/// read sends it.
struct Exchange {
    connection: Arc<Mutex<Connection>>,
    service_name: &'static str,
    /// An operation's first request only lists the server's references.
    is_listing: bool,
    request_body: Vec<u8>,
    /// This is `None` until the request has been sent.
    response: Option<reqwest::Response>,
    /// The part of the response's body that libgit2 is reading.
    current_chunk: Cursor<Vec<u8>>,
}

impl Exchange {
    /// Returns what is appended to the repository's URL to list its references.
    fn listing_suffix(&self) -> String {
        format!("/info/refs?service={}", self.service_name)
    }

    fn build_request(&mut self, connection: &Connection) -> Result<reqwest::RequestBuilder> {
        let client = connection.network.client()?;
        let service = self.service_name;
        let mut request = if self.is_listing {
            client.get(format!("{}{}", connection.url, self.listing_suffix()))
        } else {
            client
                .post(format!("{}/{service}", connection.url))
                .body(std::mem::take(&mut self.request_body))
                .header("content-type", format!("application/x-{service}-request"))
        };

        // Some servers speak the smart protocol only to a user agent that starts with `git/`.
        request = request.header("user-agent", "git/2.0 (patchproof)");
        if let Some(token) = &connection.token {
            request = request.basic_auth("x-access-token", Some(token.expose()));
        }
        Ok(request)
    }

    fn send(&mut self, connection: &mut Connection) -> Result<reqwest::Response> {
        let request = self.build_request(connection)?;
        let response = connection
            .network
            .block_on(async { request.send().await })?
            .map_err(|error| record_network_error(&error, self.service_name))?;

        FAILURE_CAUSE.set(failure_cause_of(&response));
        if !response.status().is_success() {
            return Err(connection.network.block_on(describe_failure(response))?);
        }

        // If the listing was redirected, the later requests go straight to the new address. The
        // token must not follow them to another server.
        let final_url = response.url();
        if let Some(repository_url) = final_url.as_str().strip_suffix(&self.listing_suffix()) {
            if final_url.origin() != Url::parse(&connection.url)?.origin() {
                connection.token = None;
            }
            connection.url = repository_url.to_owned();
        }
        Ok(response)
    }

    /// Returns the next chunk of the response's body, or `None` at its end. The first call sends
    /// the request.
    fn next_chunk(&mut self) -> Result<Option<Vec<u8>>> {
        let shared_connection = self.connection.clone();
        let mut connection = shared_connection
            .lock()
            .unwrap_or_else(PoisonError::into_inner);

        let response = match self.response.take() {
            Some(response) => response,
            None => self.send(&mut connection)?,
        };
        let response = self.response.insert(response);

        let chunk = connection
            .network
            .block_on(response.chunk())?
            .map_err(|error| record_network_error(&error, self.service_name))?;
        Ok(chunk.map(Vec::from))
    }
}

impl Read for Exchange {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.current_chunk.read(buffer)?;
            if count > 0 || buffer.is_empty() {
                return Ok(count);
            }
            match self.next_chunk() {
                Ok(Some(chunk)) => self.current_chunk = Cursor::new(chunk),
                Ok(None) => return Ok(0),
                Err(error) => return Err(io::Error::other(format!("{error:#}"))),
            }
        }
    }
}

impl Write for Exchange {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.request_body.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns the cause to report if the operation fails after `response`.
fn failure_cause_of(response: &reqwest::Response) -> FailureCause {
    match response.status().as_u16() {
        401 | 403 | 404 => FailureCause::AccessDenied,
        _ => Setback::of_response(response.status(), response.headers())
            .map_or(FailureCause::Other, FailureCause::Transient),
    }
}

/// Gives the status, with the explanation that a git server sends as plain text.
async fn describe_failure(mut response: reqwest::Response) -> anyhow::Error {
    let status = response.status();
    let content_type = response.headers().get("content-type");
    let is_text = content_type.is_some_and(|value| value.as_bytes().starts_with(b"text/plain"));

    if is_text && let Ok(Some(first_chunk)) = response.chunk().await {
        let explanation = server_message::to_line(&first_chunk);
        return anyhow!("the git server answered {status} ({explanation})");
    }
    anyhow!("the git server answered {status}")
}

/// Records whether `error` is worth a retry, and converts it to the error that libgit2 is given.
fn record_network_error(error: &reqwest::Error, service_name: &str) -> anyhow::Error {
    // A fetch from a server that cannot be reached at all is not tried again, so that working
    // offline stays quick. Nobody pushes offline.
    let cause = if error.is_connect() && service_name != PUSH_SERVICE {
        FailureCause::Other
    } else {
        FailureCause::Transient(Setback::OUTAGE)
    };
    FAILURE_CAUSE.set(cause);
    anyhow!(root_cause(error))
}
