//! Starts the server and its background threads, and stops them again.

use std::fs::File;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use tokio::net::TcpListener;

use super::auth::{self, Authenticator, CookieSigner, Site};
use super::delivery_counts::DeliveryCounts;
use super::sender_filter::SenderFilter;
use super::service::Service;
use super::{cli_runs, routes, workers};
use crate::config::{ServerSettings, Settings};
use crate::dispatch::{Dispatcher, Launcher, QueueSignal, RunExecutor};
use crate::failure::{FailureKind, Hint};
use crate::network::Network;
use crate::store;
use crate::store::ledger::Ledger;

/// What a server needs besides the settings that its runs use.
pub struct Setup {
    /// This is the address to listen on.
    pub address: SocketAddr,
    pub server_settings: ServerSettings,
    /// This is the folder in which the server was started.
    pub folder: PathBuf,
    pub launcher: Launcher,
    /// If this is set, it replaces the ledger in the server's SQLite file.
    pub shared_ledger: Option<Ledger>,
    /// If this is set, it replaces the workers on this machine.
    pub dispatcher: Option<Dispatcher>,
}

/// Serves until the network's interrupt is raised. `on_ready` is called with the address as soon
/// as the server listens on it.
pub fn serve(
    settings: Settings,
    setup: Setup,
    network: &Network,
    on_ready: impl FnOnce(SocketAddr),
) -> Result<()> {
    let server_settings = setup.server_settings;
    check_daily_spend(server_settings.daily_spend)?;
    auth::check_settings(&server_settings, setup.address)?;

    let data_folder = store::create_private_folder(&settings.paths.server)?;
    let _lock = lock_folder(&data_folder)?;
    let listener = listen(setup.address, network)?;

    let has_local_ledger = setup.shared_ledger.is_none();
    let ledger = match setup.shared_ledger {
        Some(ledger) => ledger,
        None => Ledger::open_sqlite(&data_folder.join("ledger.sqlite"))?,
    };
    let cookie_key = auth::cookie_key(&server_settings, &ledger)?;
    let site = Site::new(&server_settings, setup.address)?;
    let cookies = CookieSigner::new(cookie_key, site.uses_https());
    let service = Arc::new(Service {
        executor: RunExecutor {
            settings,
            network: network.clone(),
            ledger,
            launcher: setup.launcher,
        },
        authenticator: Authenticator::new(&server_settings, cookies),
        server_settings,
        working_folder: setup.folder,
        site,
        queue_signal: QueueSignal::default(),
        sender_filter: SenderFilter::default(),
        delivery_counts: DeliveryCounts::default(),
    });

    let address = listener.local_addr()?;
    tracing::info!(%address, "the server is ready");
    on_ready(address);

    std::thread::scope(|scope| {
        scope.spawn(|| dispatch_runs(&service, setup.dispatcher));
        if has_local_ledger {
            scope.spawn(|| cli_runs::keep_listed(&service.executor));
        }
        answer_requests(&service, listener, network);
        network.interrupt.raise();
        service.queue_signal.notify();
    });
    Ok(())
}

fn check_daily_spend(daily_spend: f64) -> Result<()> {
    ensure!(
        daily_spend > 0.0,
        FailureKind::Usage.error(
            format!("the daily spend is {daily_spend}"),
            "Give a sum above 0, in USD.",
        )
    );
    Ok(())
}

/// Keeps other servers out of `folder` until the returned file is dropped.
fn lock_folder(folder: &Path) -> Result<File> {
    let lock = File::create(folder.join("lock"))?;
    ensure!(
        lock.try_lock().is_ok(),
        FailureKind::Usage.error(
            format!("another server uses {}", folder.display()),
            "Stop it, or set PATCHPROOF_HOME.",
        )
    );
    Ok(lock)
}

fn listen(address: SocketAddr, network: &Network) -> Result<TcpListener> {
    network
        .block_on(TcpListener::bind(address))?
        .with_context(|| format!("cannot listen on {address}"))
        .hint("Choose another --port or --host.")
}

/// Has queued runs carried out until the server is interrupted.
fn dispatch_runs(service: &Service, dispatcher: Option<Dispatcher>) {
    let executor = &service.executor;
    let limits = service.spending_limits();
    let queue_signal = &service.queue_signal;
    match dispatcher {
        Some(dispatcher) => dispatcher(executor, limits, queue_signal),
        None => {
            let max_workers = service.server_settings.workers.get() as usize;
            workers::dispatch(executor, limits, queue_signal, max_workers);
        }
    }
}

/// Returns when the server is interrupted. It does not wait for open requests, because every run
/// that it has acknowledged is on disk already.
fn answer_requests(service: &Arc<Service>, listener: TcpListener, network: &Network) {
    let _ = network.block_on(async {
        let server = axum::serve(listener, routes::router(service));
        tokio::spawn(server.into_future()).await
    });
}
