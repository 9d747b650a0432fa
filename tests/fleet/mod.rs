//! The `fleet` feature, against real Temporal, PostgreSQL and Redis servers.

mod caches;
mod database;
mod workflows;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::server::{ask, runs, stall, until_stalled};
use crate::support::fleet::*;
use crate::support::machine::wait_until;
use crate::support::script::*;
use crate::support::served::*;
use crate::support::{World, assert_has, assert_lacks};

fn services(world: &mut World) -> Option<[Daemon; 2]> {
    Some([Daemon::postgres(world)?, Daemon::temporal(world)?])
}

#[test]
fn doctor_checks_each_service_that_is_named() {
    let mut world = World::new();
    let doctor = |world: &World| world.run(&["doctor", "--only", "temporal,postgres,redis"]);
    assert_eq!(doctor(&world).stdout.matches("\"failed\"").count(), 1 + 3);
    assert_has(
        &world.run(&["worker"]).expect("error", 2).complaint(),
        "Set TEMPORAL_ADDRESS",
    );
    let Some(all) = services(&mut world).zip(Daemon::redis(&mut world)) else {
        return;
    };
    doctor(&world).expect("passed", 0);
    assert_eq!(
        ask_postgres(
            &world,
            "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'patchproof%'"
        ),
        "0"
    );

    let url = world.variables.remove("DATABASE_URL").unwrap();
    assert_has(
        &world
            .run(&["serve", "--port", "0"])
            .expect("error", 2)
            .complaint(),
        "a fleet needs PostgreSQL",
    );
    world.set("POSTGRES_VEC_URL", &url.replace("canary", "wrong"));
    assert_has(
        &doctor(&world).expect("failed", 1).stdout,
        "password authentication failed",
    );
    drop(all);
    let said = doctor(&world).stdout;
    [
        "Check TEMPORAL_ADDRESS",
        "Check DATABASE_URL",
        "Check REDIS_URL",
    ]
    .iter()
    .for_each(|hint| assert_has(&said, hint));
    assert_lacks(&said, "database-password");
}

#[test]
fn the_manuals_commands_succeed() {
    let mut world = World::new();
    let Some(_services) = services(&mut world) else {
        return;
    };
    let mut flags = Vec::new();
    crate::manual::follow(&world, "docs/fleet.md", &world.root, |line, _| {
        line.strip_prefix("patchproof worker ")
            .map(|rest| flags.extend(rest.split(' ').map(String::from)))
            .is_some()
    });
    assert_eq!(flags.len(), 2);
    Worker::start(&mut world, "worker", &[&flags[0], &flags[1]]);
}
