//! Tests of setting up a fleet: `doctor`, the errors for missing services, and the manual's steps.

use super::services::start_postgres_and_temporal;
use crate::support::fleet::{Daemon, Worker, run_sql};
use crate::support::{CommandResult, World, assert_has, assert_has_all, assert_lacks};

fn run_doctor(world: &World) -> CommandResult {
    world.run(&["doctor", "--only", "temporal,postgres,redis"])
}

#[test]
fn doctor_checks_each_service_that_is_named() {
    // With nothing configured, the overall status and each of the three checks are `failed`.
    let mut world = World::new();
    let unconfigured = run_doctor(&world);
    assert_eq!(unconfigured.stdout.matches("\"failed\"").count(), 1 + 3);
    let worker = world.run(&["worker"]);
    worker.assert_status("error", 2);
    assert_has(&worker.reason_and_hint(), "Set TEMPORAL_ADDRESS");

    // With every service running, the checks pass and create no table.
    let Some(services) = start_postgres_and_temporal(&mut world) else {
        return;
    };
    let Some(redis) = Daemon::redis(&mut world) else {
        return;
    };
    run_doctor(&world).assert_status("passed", 0);
    let count_tables = "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'patchproof%'";
    assert_eq!(run_sql(&world, count_tables), "0");

    // A server refuses to use Temporal without PostgreSQL.
    let database_url = world.variables.remove("DATABASE_URL").unwrap();
    let server = world.run(&["serve", "--port", "0"]);
    server.assert_status("error", 2);
    assert_has(&server.reason_and_hint(), "a fleet needs PostgreSQL");

    // The database's other variable is read too, here with a wrong password.
    world.set_variable("POSTGRES_VEC_URL", &database_url.replace("canary", "wrong"));
    let wrong_password = run_doctor(&world);
    wrong_password.assert_status("failed", 1);
    assert_has(&wrong_password.stdout, "password authentication failed");

    // With every service stopped, each check has a hint, and none shows the password.
    drop(services);
    drop(redis);
    let report = run_doctor(&world).stdout;
    assert_has_all(
        &report,
        &[
            "Check TEMPORAL_ADDRESS",
            "Check DATABASE_URL",
            "Check REDIS_URL",
        ],
    );
    assert_lacks(&report, "database-password");
}

#[test]
fn the_manuals_commands_succeed() {
    let mut world = World::new();
    let Some(_services) = start_postgres_and_temporal(&mut world) else {
        return;
    };

    // A worker never exits, so its line is taken out here and started separately below.
    let mut worker_flags = Vec::new();
    crate::manual::run_page_commands(&world, "docs/fleet.md", &world.root, |line, _| {
        let Some(flags) = line.strip_prefix("patchproof worker ") else {
            return false;
        };
        worker_flags.extend(flags.split(' ').map(String::from));
        true
    });

    assert_eq!(worker_flags.len(), 2);
    Worker::start(&mut world, "worker", &[&worker_flags[0], &worker_flags[1]]);
}
