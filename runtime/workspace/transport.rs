//! Carries git's smart HTTP protocol over our own client, so that git and the APIs share one TLS
//! stack, one set of certificates and one set of proxy variables.

use std::cell::{Cell, RefCell};
use std::io::{self, Cursor, Read, Write};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use git2::transport::{Service, SmartSubtransport, SmartSubtransportStream, Transport};

use super::Remote;
use crate::network::{retry_after, root_cause};

const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// What went wrong beneath libgit2, which passes on only a message.
#[derive(Clone, Copy)]
pub enum Trouble {
    /// With the wait that the server asks for.
    Passing(Option<Duration>),
    Refused,
}

thread_local! {
    /// libgit2 has one global table of transports and passes them no data of ours.
    static CURRENT: RefCell<Option<Remote>> = const { RefCell::new(None) };
    static TROUBLE: Cell<Option<Trouble>> = const { Cell::new(None) };
}

pub fn using<T>(
    remote: &Remote,
    operation: impl FnOnce() -> Result<T, git2::Error>,
) -> (Result<T, git2::Error>, Option<Trouble>) {
    static REGISTERED: OnceLock<bool> = OnceLock::new();
    // SAFETY: registering must not race with the creation of a transport, and every one is created
    // by an `operation`, which runs only after this has finished.
    let register = |scheme: &&str| unsafe { git2::transport::register(scheme, create) }.is_ok();
    if !REGISTERED.get_or_init(|| ["http", "https"].iter().all(register)) {
        return (
            Err(git2::Error::from_str(
                "cannot register git's HTTP transport",
            )),
            None,
        );
    }
    CURRENT.set(Some(remote.clone()));
    let result = operation();
    CURRENT.set(None);
    (result, TROUBLE.take())
}

/// A server that cannot be reached at all is not asked again, so that working offline stays quick.
fn broken(error: reqwest::Error) -> anyhow::Error {
    TROUBLE.set((!error.is_connect()).then_some(Trouble::Passing(None)));
    anyhow!(root_cause(&error))
}

fn create(git_remote: &git2::Remote) -> Result<Transport, git2::Error> {
    let remote = CURRENT
        .with_borrow(Clone::clone)
        .ok_or_else(|| git2::Error::from_str("no remote is in use"))?;
    Transport::smart(git_remote, true, Http(Arc::new(Mutex::new(remote))))
}

struct Http(Arc<Mutex<Remote>>);

impl SmartSubtransport for Http {
    fn action(
        &self,
        _url: &str,
        service: Service,
    ) -> Result<Box<dyn SmartSubtransportStream>, git2::Error> {
        let (program, listing) = match service {
            Service::UploadPackLs => ("git-upload-pack", true),
            Service::UploadPack => ("git-upload-pack", false),
            Service::ReceivePackLs => ("git-receive-pack", true),
            Service::ReceivePack => ("git-receive-pack", false),
        };
        let (remote, unread) = (self.0.clone(), Cursor::default());
        Ok(Box::new(Exchange {
            remote,
            program,
            listing,
            body: Vec::new(),
            response: None,
            unread,
        }))
    }

    fn close(&self) -> Result<(), git2::Error> {
        Ok(())
    }
}

/// One request. Writes gather its body, and the first read sends it.
struct Exchange {
    remote: Arc<Mutex<Remote>>,
    program: &'static str,
    listing: bool,
    body: Vec<u8>,
    response: Option<reqwest::Response>,
    unread: Cursor<Vec<u8>>,
}

impl Exchange {
    fn send(&mut self, remote: &mut Remote) -> Result<reqwest::Response> {
        let (client, program) = (remote.network.client()?, self.program);
        let suffix = format!("/info/refs?service={program}");
        let mut request = if self.listing {
            client.get(format!("{}{suffix}", remote.url))
        } else {
            let request = client
                .post(format!("{}/{program}", remote.url))
                .body(std::mem::take(&mut self.body));
            request.header("content-type", format!("application/x-{program}-request"))
        };
        // Some servers speak the smart protocol only to an agent that starts with `git/`.
        request = request.header("user-agent", "git/2.0 (patchproof)");
        if let Some(token) = &remote.token {
            request = request.basic_auth("x-access-token", Some(token.expose()));
        }
        let response = remote
            .network
            .wait(async { request.send().await })?
            .map_err(broken)?;
        TROUBLE.set(match response.status().as_u16() {
            401 | 403 | 404 => Some(Trouble::Refused),
            408 | 429 | 500.. => Some(Trouble::Passing(
                retry_after(response.headers()).map(|wait| wait.min(LONGEST_WAIT)),
            )),
            _ => None,
        });
        ensure!(
            response.status().is_success(),
            "the git server answered {}",
            response.status()
        );
        if let Some(moved_to) = response.url().as_str().strip_suffix(&suffix) {
            if response.url().origin() != url::Url::parse(&remote.url)?.origin() {
                remote.token = None;
            }
            remote.url = moved_to.to_owned();
        }
        Ok(response)
    }

    fn refill(&mut self) -> Result<bool> {
        let shared = self.remote.clone();
        let mut remote = shared.lock().unwrap_or_else(PoisonError::into_inner);
        let response = match self.response.take() {
            Some(response) => response,
            None => self.send(&mut remote)?,
        };
        match remote
            .network
            .wait(self.response.insert(response).chunk())?
        {
            Ok(Some(chunk)) => self.unread = Cursor::new(chunk.into()),
            Ok(None) => return Ok(false),
            Err(error) => return Err(broken(error)),
        }
        Ok(true)
    }
}

impl Read for Exchange {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.unread.read(buffer)?;
            if count > 0
                || buffer.is_empty()
                || !self
                    .refill()
                    .map_err(|e| io::Error::other(format!("{e:#}")))?
            {
                return Ok(count);
            }
        }
    }
}

impl Write for Exchange {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.body.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
