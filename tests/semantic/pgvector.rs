//! Tests that a fleet's machines share their vectors through a real pgvector.

use super::fake_embedder::FakeEmbedder;
use super::project::{assert_finds_payments, shop};
use crate::support::fleet::{DATABASE_PASSWORD, Daemon, run_sql, switch_home};
use crate::support::{World, assert_has, assert_lacks};

fn use_database_for_vectors(world: &mut World) {
    let url = world.variables["DATABASE_URL"].clone();
    world.set_variable("POSTGRES_VEC_URL", &url);
}

#[test]
fn a_second_machine_embeds_nothing_and_ranks_as_one_with_vectors_on_disk() {
    let mut world = shop(&[("shop/__init__.py", "\n")]);
    let Some(postgres) = Daemon::pgvector(&mut world) else {
        return;
    };
    let embedder = FakeEmbedder::start(&mut world);
    let result_from_disk = assert_finds_payments(&world);
    let passages = embedder.take_passages();
    use_database_for_vectors(&mut world);

    switch_home(&mut world, "first");
    assert_lacks(&assert_finds_payments(&world).stderr, "warning");
    assert_eq!(embedder.take_passages(), passages);
    let count_passages = "SELECT sum(cardinality(embeddings)) FROM patchproof_vectors";
    assert_eq!(run_sql(&world, count_passages), "6");

    // Vectors that are in use are kept, however old they are.
    switch_home(&mut world, "second");
    let grow_old = "UPDATE patchproof_vectors SET used = used - 60";
    for _ in 0..2 {
        run_sql(&world, grow_old);
        assert_eq!(assert_finds_payments(&world).json, result_from_disk.json);
        assert_eq!(embedder.take_passages().len(), 0);
    }

    world.set_variable("EMBEDDING_MODEL", "local/another");
    for _ in 0..2 {
        run_sql(&world, grow_old);
        assert_finds_payments(&world);
    }
    assert_eq!(embedder.take_passages().len(), passages.len() + 2);
    assert_eq!(run_sql(&world, count_passages), "6");

    drop(postgres);
    let result = assert_finds_payments(&world);
    assert_has(&result.stderr, "Vectors are kept on this machine alone");
    assert_lacks(&result.stderr, DATABASE_PASSWORD);
}

#[test]
fn a_user_who_may_not_add_the_extension_gets_a_warning_and_vectors_on_disk() {
    let mut world = shop(&[]);
    let Some(_postgres) = Daemon::pgvector(&mut world) else {
        return;
    };
    let embedder = FakeEmbedder::start(&mut world);
    let add_user = format!(
        "CREATE USER plain PASSWORD '{DATABASE_PASSWORD}'; GRANT CREATE ON SCHEMA public TO plain"
    );
    run_sql(&world, &add_user);
    let url = world.variables["DATABASE_URL"].replace("//fleet:", "//plain:");
    world.set_variable("POSTGRES_VEC_URL", &url);

    assert_has(
        &assert_finds_payments(&world).stderr,
        "the extension `vector`",
    );
    embedder.take_passages();
    assert_finds_payments(&world);
    assert_eq!(embedder.take_passages().len(), 0);

    run_sql(&world, "CREATE EXTENSION vector");
    assert_lacks(&assert_finds_payments(&world).stderr, "warning");
}
