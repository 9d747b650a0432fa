//! `serve`: the REST API, GitHub's webhooks and the dashboard, over a queue of runs. `docs/server.md` is its manual.

mod access;
mod api;
mod catalogue;
mod dashboard;
mod events;
mod intake;
mod metrics;
mod oauth;
mod reply;
mod webhook;
mod work;
mod workers;

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};
pub use work::{Launcher, Order};

use crate::config::{ServerSettings, Settings};
use crate::failure::{Hint, Kind};
use crate::network::Network;
use crate::store::ledger::Ledger;
use crate::store::{self, Stored};

const LARGEST_REQUEST: usize = 64 << 10;
/// GitHub's own limit.
const LARGEST_DELIVERY: usize = 25 << 20;

/// What every request and every worker shares.
struct Service {
    settings: Settings,
    own: ServerSettings,
    network: Network,
    /// Where the server was started.
    folder: PathBuf,
    ledger: Ledger,
    gate: access::Gate,
    workers: workers::Workers,
    doorman: webhook::Doorman,
    counters: metrics::Counters,
}

type Shared = axum::extract::State<Arc<Service>>;

pub struct Setup {
    pub address: SocketAddr,
    pub own: ServerSettings,
    pub folder: PathBuf,
    pub launcher: Launcher,
}

impl Service {
    /// `None` for what is no run's id, and so could be any path.
    fn stored(&self, run_id: &str) -> Option<Stored> {
        let is_id = run_id.starts_with(|c: char| c.is_ascii_digit())
            && run_id.chars().all(|c| c.is_ascii_hexdigit() || "-.".contains(c));
        is_id.then(|| Stored::at(&self.settings.places.runs, run_id))
    }
}

/// Serves until the network's interrupt is raised. `on_ready` hears the address.
pub fn serve(settings: Settings, setup: Setup, network: &Network, on_ready: impl FnOnce(SocketAddr)) -> Result<()> {
    let Setup { address, own, folder, launcher } = setup;
    let positive = Kind::Usage.error(format!("the daily spend is {}", own.daily_spend), "Give a sum above 0, in USD.");
    ensure!(own.daily_spend > 0.0, positive);
    access::check_settings(&own, address)?;
    let home = store::private_folder(&settings.places.server)?;
    let lock = File::create(home.join("lock"))?;
    let taken =
        || Kind::Usage.error(format!("another server uses {}", home.display()), "Stop it, or set PATCHPROOF_HOME.");
    lock.try_lock().map_err(|_| taken())?;
    let listener = network.wait(tokio::net::TcpListener::bind(address))?;
    let listener =
        listener.with_context(|| format!("cannot listen on {address}")).hint("Choose another --port or --host.")?;

    let ledger = Ledger::embedded(&home.join("ledger.sqlite"))?;
    let service = Arc::new(Service {
        gate: access::Gate::new(&own, address, &ledger)?,
        workers: workers::Workers::new(launcher),
        doorman: webhook::Doorman::default(),
        counters: metrics::Counters::default(),
        network: network.clone(),
        settings,
        own,
        folder,
        ledger,
    });
    let resumed = service.ledger.requeue()?;
    tracing::info!(address = %listener.local_addr()?, resumed, "the server is ready");
    on_ready(listener.local_addr()?);
    std::thread::scope(|scope| {
        scope.spawn(|| workers::dispatch(&service));
        scope.spawn(|| catalogue::keep_current(&service));
        // Waiting ends only with the interrupt. Whatever was acknowledged is on disk, so nothing need be drained.
        let _ = network.wait(async { tokio::spawn(axum::serve(listener, routes(&service)).into_future()).await });
        network.interrupt.raise();
        service.workers.wake();
    });
    Ok(())
}

fn routes(service: &Arc<Service>) -> Router {
    let private = Router::new()
        .route("/run", post(intake::start))
        .route("/runs", get(api::list))
        .route("/run/{id}", get(api::show))
        .route("/run/{id}/diff", get(api::diff))
        .route("/run/{id}/events", get(events::stream))
        .route("/run/{id}/{decision}", post(api::decide))
        .route("/summary", get(metrics::summary))
        .route("/metrics", get(metrics::prometheus))
        .route_layer(axum::middleware::from_fn_with_state(service.clone(), access::require_user));
    let for_browsers = Router::new()
        .route("/", get(dashboard::page))
        .route("/runs/{id}", get(dashboard::page))
        .route("/assets/{name}", get(dashboard::asset))
        .route("/openapi.json", get(dashboard::openapi))
        .route("/auth/me", get(access::me))
        .route("/auth/token", post(access::log_in_by_token))
        .route("/auth/logout", post(access::log_out))
        .route("/auth/{provider}", get(oauth::begin))
        .route("/auth/{provider}/callback", get(oauth::finish));
    private
        .merge(for_browsers)
        .route_layer(axum::middleware::from_fn_with_state(service.clone(), access::check_site))
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
        // A tunnel or a load balancer calls these two under any name.
        .route("/health", get(metrics::health))
        .route("/webhook", post(webhook::receive).layer(DefaultBodyLimit::max(LARGEST_DELIVERY)))
        .fallback(async || reply::Refusal::new(404, "there is no such route", "See /openapi.json."))
        .layer(axum::middleware::map_response(dashboard::harden))
        .with_state(service.clone())
}
