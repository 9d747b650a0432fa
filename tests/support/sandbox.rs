//! Runs a test once for each sandbox backend that works on this machine.

use std::process::Command;

use super::container;
use super::machine::{landlock_abi, require};

const MIN_LANDLOCK_ABI: i64 = 3;

/// Returns whether a sandbox backend works here. If it does not, the test is reported as skipped.
pub fn has_sandbox(backend: &str) -> bool {
    let works = match backend {
        "namespaces" => Command::new("bwrap")
            .args(["--unshare-all", "--ro-bind", "/", "/", "true"])
            .status()
            .is_ok_and(|status| status.success()),
        "container" => container::image().is_some(),
        _ => landlock_abi() >= MIN_LANDLOCK_ABI,
    };
    require(&format!("the {backend} sandbox"), works)
}

/// Turns each function into a module with one test for each of the listed sandbox backends. The
/// function's parameter receives the backend's name.
///
/// For example, `on_backends! { [namespaces, landlock] fn hides_home(backend) { ... } }` declares
/// the tests `hides_home::namespaces` and `hides_home::landlock`.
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
                if crate::support::sandbox::has_sandbox($backend) $body
            }

            crate::support::sandbox::on_backends!(@each $backends);
        }
    )*};
}
pub(crate) use on_backends;

/// Works like `on_backends!`, with all three backends listed.
macro_rules! on_every_backend {
    ($($tests:tt)*) => {
        crate::support::sandbox::on_backends! { [namespaces, landlock, container] $($tests)* }
    };
}
pub(crate) use on_every_backend;
