//! The two backends that only Linux has, and the supervising of a command that runs on the host.

mod landlock;
mod memory;
mod namespaces;
mod process_table;
mod seccomp;
mod subreaper;

pub use landlock::usable_landlock_abi;
pub use seccomp::is_socket_refusal;
pub use subreaper::supervise_as_subreaper;
