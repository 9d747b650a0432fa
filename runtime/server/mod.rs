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
mod workers;

use std::fs::File;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::{get, post};

use crate::config::{ServerSettings, Settings};
use crate::dispatch::{Bell, Dispatcher, Foreman, Launcher};
use crate::failure::{FailureKind, Hint};
use crate::network::Network;
use crate::store::ledger::{Ledger, SpendingLimits};
use crate::store::{self, StoredRun};

const LARGEST_REQUEST: usize = 64 << 10;
/// GitHub's own limit.
const LARGEST_DELIVERY: usize = 25 << 20;

/// What every request and every worker shares.
struct Service {
    foreman: Foreman,
    own: ServerSettings,
    /// Where the server was started.
    folder: PathBuf,
    gate: access::Gate,
    bell: Bell,
    doorman: webhook::Doorman,
    counters: metrics::Counters,
}

type Shared = axum::extract::State<Arc<Service>>;

pub struct Setup {
    pub address: SocketAddr,
    pub own: ServerSettings,
    pub folder: PathBuf,
    pub launcher: Launcher,
    /// In place of the embedded one.
    pub shared_ledger: Option<Ledger>,
    /// In place of its own workers.
    pub dispatcher: Option<Dispatcher>,
}

impl Service {
    fn allowance(&self) -> SpendingLimits {
        SpendingLimits {
            daily: self.own.daily_spend,
            per_run: self.foreman.settings.budget.cost,
        }
    }

    /// `None` for what is no run's id, and so could be any path.
    fn stored(&self, run_id: &str) -> Option<StoredRun> {
        let is_id = run_id.starts_with(|c: char| c.is_ascii_digit())
            && run_id
                .chars()
                .all(|c| c.is_ascii_hexdigit() || "-.".contains(c));
        is_id.then(|| StoredRun::new(&self.foreman.settings.runs, run_id))
    }
}

/// Serves until the network's interrupt is raised. `on_ready` hears the address.
pub fn serve(
    settings: Settings,
    setup: Setup,
    network: &Network,
    on_ready: impl FnOnce(SocketAddr),
) -> Result<()> {
    let Setup {
        address,
        own,
        folder,
        launcher,
        shared_ledger,
        dispatcher,
    } = setup;
    let positive = FailureKind::Usage.error(
        format!("the daily spend is {}", own.daily_spend),
        "Give a sum above 0, in USD.",
    );
    ensure!(own.daily_spend > 0.0, positive);
    access::check_settings(&own, address)?;
    let home = store::create_private_folder(&settings.places.server)?;
    let lock = File::create(home.join("lock"))?;
    let taken = || {
        FailureKind::Usage.error(
            format!("another server uses {}", home.display()),
            "Stop it, or set PATCHPROOF_HOME.",
        )
    };
    lock.try_lock().map_err(|_| taken())?;
    let listener = network.block_on(tokio::net::TcpListener::bind(address))?;
    let listener = listener
        .with_context(|| format!("cannot listen on {address}"))
        .hint("Choose another --port or --host.")?;

    let (is_alone, slots) = (shared_ledger.is_none(), own.workers.get() as usize);
    let ledger =
        shared_ledger.map_or_else(|| Ledger::open_sqlite(&home.join("ledger.sqlite")), Ok)?;
    let service = Arc::new(Service {
        gate: access::Gate::new(&own, address, &ledger)?,
        bell: Bell::default(),
        doorman: webhook::Doorman::default(),
        counters: metrics::Counters::default(),
        foreman: Foreman {
            settings,
            network: network.clone(),
            ledger,
            launcher,
        },
        own,
        folder,
    });
    tracing::info!(address = %listener.local_addr()?, "the server is ready");
    on_ready(listener.local_addr()?);
    std::thread::scope(|scope| {
        let (foreman, allowance, bell) = (&service.foreman, service.allowance(), &service.bell);
        match dispatcher {
            Some(dispatcher) => scope.spawn(move || dispatcher(foreman, allowance, bell)),
            None => scope.spawn(move || workers::dispatch(foreman, allowance, bell, slots)),
        };
        is_alone.then(|| scope.spawn(|| catalogue::keep_current(&service.foreman)));
        // Waiting ends only with the interrupt. Whatever was acknowledged is on disk, so nothing need be drained.
        let _ = network.block_on(async {
            tokio::spawn(axum::serve(listener, routes(&service)).into_future()).await
        });
        network.interrupt.raise();
        service.bell.ring();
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
        .route_layer(axum::middleware::from_fn_with_state(
            service.clone(),
            access::require_user,
        ));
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
        .route_layer(axum::middleware::from_fn_with_state(
            service.clone(),
            access::check_site,
        ))
        .layer(DefaultBodyLimit::max(LARGEST_REQUEST))
        // A tunnel or a load balancer calls these two under any name.
        .route("/health", get(metrics::health))
        .route(
            "/webhook",
            post(webhook::receive).layer(DefaultBodyLimit::max(LARGEST_DELIVERY)),
        )
        .fallback(async || reply::Refusal::new(404, "there is no such route", "See /openapi.json."))
        .layer(axum::middleware::map_response(dashboard::harden))
        .with_state(service.clone())
}
