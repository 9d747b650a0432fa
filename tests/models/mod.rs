//! Tests of how the product talks to model providers.
//!
//! The fake model rejects the requests that the real services reject, and a rejected request fails
//! the test. So every run here also checks that its requests are well formed.

mod limits;
mod preflight;
mod protocols;
mod quirks;
mod reasoning;
mod sdks;
