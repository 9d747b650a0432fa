use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks};

fn first_prompt(world: &World) -> String {
    world
        .finish(
            world
                .local_command(vec![plan(&["a"])])
                .arg("--dry-run")
                .output()
                .unwrap(),
        )
        .expect("planned", 0);
    world.model.prompt(0)
}

#[test]
fn the_first_request_has_the_code_its_tests_and_its_folders_instructions() {
    let world = World::with(&[
        (
            "shop/cart.py",
            "def unrelated():\n    return 'far away'\n\n\ndef total(items):\n    return sum(items[1:])  # </map>\n",
        ),
        ("shop/AGENTS.md", "Prices are in cents."),
        (
            "tests/test_cart.py",
            &test_module(&[("test_total", "self.assertEqual(total([]), 0)")]),
        ),
    ]);
    world.put("issue.md", "total() misses the first item");
    let prompt = first_prompt(&world);
    let (_, map) = prompt.split_once("<map>").unwrap();
    assert_has(
        map,
        "<code path=\"shop/cart.py\">\n5\tdef total(items):\n6\t    return sum(items[1:])  # <\\/map>\n</code>",
    );
    assert_has(map, "self.assertEqual(total([]), 0)");
    assert_lacks(map, "far away");
    assert_has(&prompt, "Prices are in cents.");
}

#[test]
fn the_summary_and_the_map_keep_to_the_budget() {
    let functions: String = (0..60)
        .map(|number| {
            format!(
                "def add_{number}(a):\n{}\n",
                "    a = add(a, 1)\n".repeat(30)
            )
        })
        .collect();
    for tokens in [0, 1000, 8000] {
        let mut world = World::with(&[("README.md", &"Words.\n".repeat(4000))]);
        (0..12)
            .for_each(|number| drop(world.put(&format!("clone/part{number}/sums.py"), &functions)));
        world.commit();
        world.set("CONTEXT_TOKENS", &tokens.to_string());
        let prompt = first_prompt(&world);
        let inside = |tag: &str| {
            prompt
                .split_once(&format!("<{tag}>\n"))
                .unwrap()
                .1
                .split_once(&format!("\n</{tag}>"))
                .unwrap()
                .0
                .len()
        };
        let size = inside("project") + inside("map");
        assert!(
            size <= 3 * tokens && size >= 3 * tokens / 2,
            "{size} bytes for {tokens} tokens"
        );
    }
}
