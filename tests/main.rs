//! Tests that drive the real executable.
