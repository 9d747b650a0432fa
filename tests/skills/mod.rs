//! Tests of third-party skills: writing, finding, installing, pinning and using them.

mod authors;
mod command;
mod discovery;
mod fixtures;
mod grants;
mod install;
mod pinning;
mod prose;
mod tools;
mod web;
