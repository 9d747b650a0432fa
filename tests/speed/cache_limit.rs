//! Tests that the cache makes room by itself.

use std::fs;

use crate::support::World;

#[test]
fn a_full_cache_loses_the_other_repository_and_an_idle_toolchain_and_keeps_the_one_in_use() {
    let world = World::new();
    let test = |clone| {
        world
            .run(&["test", "--path", clone])
            .assert_status("passed", 0)
            .json
            .clone()
    };
    let private_copies = || {
        let repositories = fs::read_dir(world.root.join("patchproof-home/cache/repositories"));
        let slots = repositories
            .unwrap()
            .map(|it| it.unwrap().path().join("v1-0"));
        slots.filter(|slot| slot.exists()).collect::<Vec<_>>()
    };
    world.write_file("clone/large.txt", "line\n".repeat(300_000));
    world.commit();
    world.git(&["clone", "--quiet", ".", "../other"]);

    test("clone");
    let first_copy = private_copies().remove(0);
    test("other");
    assert_eq!(private_copies().len(), 2);

    // A fetched toolchain has a folder of this form.
    world.write_file("patchproof-home/cache/toolchains/nodejs/in-use.lock", "");
    let toolchain = world.write_file("patchproof-home/cache/toolchains/nodejs/22/bin/node", "");

    world.write_file("patchproof-home/config.toml", "cache_limit_mib = 1");
    test("clone");
    assert_eq!(private_copies(), [first_copy]);
    assert!(!toolchain.exists());
}
