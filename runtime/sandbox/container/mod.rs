//! The container backend, in which Podman or Docker gives each command a new container.
//!
//! The supervisor stays outside and runs the engine's client (`supervise`). Inside, a small shell
//! script is the first process and runs the command (`script`).

mod arguments;
mod chown_tree;
mod engine;
mod output_filter;
mod script;
mod supervise;

pub use engine::{ContainerBackend, ContainerSettings};
pub use output_filter::OutputFilter;
pub use supervise::supervise_container;
