//! Everything that the end-to-end tests and the benchmarks share.
//!
//! A test starts by creating a [`World`]: a temporary home, a git clone, a fake model and a fake
//! GitHub. It gives the model a script made of the pieces in [`script`], runs the real executable,
//! and checks the result.

mod assertions;
pub mod container;
pub mod emulator;
#[cfg(feature = "fleet")]
pub mod fleet;
pub mod github;
pub mod http_server;
pub mod machine;
pub mod model;
pub mod sandbox;
pub mod script;
pub mod serve;
pub mod stall;
pub mod unreliable;
mod world;

pub use assertions::{assert_each_has, assert_has, assert_has_all, assert_lacks};
pub(crate) use sandbox::{on_backends, on_every_backend};
pub use world::{CommandResult, World};
