//! Tests how the Action gets its executable from a release.

use std::fs;
use std::process::Command;

use serde_json::json;

use super::runner::{JobResult, run_action};
use crate::support::http_server::{Response, Server};
use crate::support::machine::{PROJECT_ROOT, stdout_of};
use crate::support::{World, assert_has};

const TAG: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// Packs a release as `scripts/package` does. A script stands for the large executable, and starts it.
fn pack_release(world: &World, sources: &str) {
    let name = format!(
        "patchproof-{TAG}-{}-unknown-linux-gnu",
        std::env::consts::ARCH
    );
    let launcher = format!(
        "#!/bin/sh\nexec {} \"$@\"\n",
        env!("CARGO_BIN_EXE_patchproof")
    );
    world.write_file(&format!("release/{name}/patchproof"), launcher);
    world.write_file(&format!("release/{name}/SOURCES"), sources);
    let script = format!(
        "cd ../release && chmod +x {name}/patchproof && tar -czf {name}.tar.gz {name} && \
         sha256sum -- *.tar.gz >SHA256SUMS"
    );
    stdout_of(world.program("sh").args(["-c", &script]));
}

/// Serves the folder `release` as the files of the release, and runs a job that has no executable.
fn run_job(world: &mut World) -> JobResult {
    let folder = world.root.join("release");
    let server = Server::start(move |request| {
        let prefix = format!("/makers/patchproof/releases/download/{TAG}/");
        let name = request.path.strip_prefix(&prefix);
        Some(
            match name.and_then(|name| fs::read(folder.join(name)).ok()) {
                Some(bytes) => Response::new(200, "application/octet-stream", bytes),
                None => Response::new(404, "text/plain", "Not Found"),
            },
        )
    });
    world.set_variable("GITHUB_SERVER_URL", &server.url);
    run_action(world, &[("binary", ""), ("command", "test")], &json!({}))
}

fn current_sources() -> String {
    stdout_of(&mut Command::new(format!("{PROJECT_ROOT}/action/sources")))
}

#[test]
fn the_release_is_used_if_it_has_these_sources_and_otherwise_they_are_built() {
    let mut world = World::new();
    let found = "steps.release.outputs.found";

    let without_release = run_job(&mut world);
    assert_eq!(without_release.context[found], "false");

    pack_release(&world, "other sources");
    let with_other_release = run_job(&mut world);
    assert_eq!(with_other_release.context[found], "false");
    assert_has(&with_other_release.log, "not that of the release");

    pack_release(&world, &current_sources());
    let job = run_job(&mut world);
    assert_eq!(job.code, 0, "{}", job.log);
    assert!(job.used_actions.is_empty());
    assert_has(&job.outputs, "status=passed");
}

#[test]
fn an_archive_with_the_wrong_checksum_ends_the_job_unopened() {
    let mut world = World::new();
    pack_release(&world, "the sources that were released");
    let checksums = fs::read(world.root.join("release/SHA256SUMS")).unwrap();
    pack_release(&world, &current_sources());
    world.write_file("release/SHA256SUMS", checksums);

    let job = run_job(&mut world);

    assert_eq!(job.code, 1);
    assert_has(&job.log, "does not match its checksum");
    assert!(!world.root.join("tmp/patchproof").exists());
}
