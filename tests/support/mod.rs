//! What the tests share.

pub mod container;
pub mod emulator;
#[cfg(feature = "fleet")]
pub mod fleet;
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

/// Declares a test for each of the named sandbox backends. The body gets the backend's name.
macro_rules! on_backends {
    (@each [$($backend:ident),*]) => {$(
        #[test]
        fn $backend() {
            check(stringify!($backend));
        }
    )*};
    ($backends:tt $(fn $name:ident($backend:ident) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn check($backend: &str) {
                if crate::support::machine::has_sandbox($backend) $body
            }

            crate::support::on_backends!(@each $backends);
        }
    )*};
}
pub(crate) use on_backends;

macro_rules! on_every_backend {
    ($($tests:tt)*) => { crate::support::on_backends! { [namespaces, landlock, container] $($tests)* } };
}
pub(crate) use on_every_backend;

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
