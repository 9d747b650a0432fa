//! Starts the services that no fleet can do without.

use crate::support::World;
use crate::support::fleet::Daemon;

/// Starts PostgreSQL and Temporal, which run until the result is dropped. Returns `None` if either
/// is not installed.
pub fn start_postgres_and_temporal(world: &mut World) -> Option<[Daemon; 2]> {
    Some([Daemon::postgres(world)?, Daemon::temporal(world)?])
}
