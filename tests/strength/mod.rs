//! Tests mutants and echoes, which point to a shallow fix and leave the status alone.

mod components;
mod runners;
