//! Tests what a command can reach from inside each sandbox backend.
//!
//! A canary is a file, a variable or a socket that the test makes itself, and that the command must
//! not be able to reach.

mod backend_choice;
mod files;
mod memory;
mod network;
mod processes;
