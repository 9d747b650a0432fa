//! Tests which backend is used when the user names none.

use crate::fake_program;
use crate::support::sandbox::has_sandbox;
use crate::support::script::*;
use crate::support::{World, assert_has};

#[test]
fn a_fallback_is_announced_and_without_any_backend_the_run_is_refused() {
    if !has_sandbox("landlock") {
        return;
    }
    let mut world = World::new();
    // Bubblewrap fails like this on a system that forbids user namespaces.
    let failing_bwrap =
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n";
    fake_program::install(&mut world, "bwrap", failing_bwrap);

    let ran = world.run_local(good_fix());

    ran.assert_status("verified", 0);
    assert_eq!(ran.json["evidence"]["sandbox"], "landlock");
    assert_has(
        &ran.stderr,
        "Using the landlock sandbox (namespaces: bwrap: setting up uid map",
    );

    // This setting makes the kernel seem to have no Landlock either.
    world.write_file("patchproof-home/config.toml", "landlock_abi = 0");

    let ran = world.run_local(vec![]);

    ran.assert_status("error", 4);
    for part in ["no sandbox works", "--sandbox container", "--sandbox none"] {
        assert_has(&ran.reason_and_hint(), part);
    }
}
