//! What the tests share.

pub mod emulator;
mod git_http;
pub mod github;
mod github_app;
mod github_reviews;
pub mod machine;
pub mod model;
pub mod model_rules;
mod model_streams;
pub mod script;
pub mod served;
pub mod server;
pub mod unreliable;
mod world;

pub use world::{Ran, World};

/// Declares a test for each sandbox backend. The body gets the backend's name.
macro_rules! on_both_backends {
    ($(fn $name:ident($backend:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn check($backend: &str) {
                if crate::support::machine::has_sandbox($backend) $body
            }

            #[test]
            fn namespaces() {
                check("namespaces");
            }

            #[test]
            fn landlock() {
                check("landlock");
            }
        }
    )*};
}
pub(crate) use on_both_backends;

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
