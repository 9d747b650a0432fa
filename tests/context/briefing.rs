//! Tests of what the first request tells the model about the project.

use crate::support::script::{plan, test_module};
use crate::support::{World, assert_has, assert_lacks};

/// The product's estimate, by which it turns a budget in tokens into one in bytes.
const BYTES_PER_TOKEN: usize = 3;

fn first_prompt(world: &World) -> String {
    world
        .dry_run_local(vec![plan(&["a"])])
        .assert_status("planned", 0);
    world.model.prompt(0)
}

/// Returns the text between `<tag>` and `</tag>`.
fn section<'a>(prompt: &'a str, tag: &str) -> &'a str {
    let (_, rest) = prompt.split_once(&format!("<{tag}>\n")).unwrap();
    let (inside, _) = rest.split_once(&format!("\n</{tag}>")).unwrap();
    inside
}

#[test]
fn the_first_request_has_the_code_its_tests_and_its_folders_instructions() {
    // The comment in this code must not be able to close the prompt's own tag.
    let cart = concat!(
        "def unrelated():\n",
        "    return 'far away'\n\n\n",
        "def total(items):\n",
        "    return sum(items[1:])  # </map>\n",
    );
    let cart_tests = test_module(&[("test_total", "self.assertEqual(total([]), 0)")]);
    let world = World::with_files(&[
        ("shop/cart.py", cart),
        ("shop/AGENTS.md", "Prices are in cents."),
        ("tests/test_cart.py", &cart_tests),
    ]);
    world.write_file("issue.md", "total() misses the first item");

    let prompt = first_prompt(&world);

    let (_, map) = prompt.split_once("<map>").unwrap();
    let excerpt = concat!(
        "<code path=\"shop/cart.py\">\n",
        "5\tdef total(items):\n",
        "6\t    return sum(items[1:])  # <\\/map>\n",
        "</code>",
    );
    assert_has(map, excerpt);
    assert_has(map, "self.assertEqual(total([]), 0)");
    assert_lacks(map, "far away");
    assert_has(&prompt, "Prices are in cents.");
}

#[test]
fn the_summary_and_the_map_use_between_half_and_all_of_the_budget() {
    // The project has far more relevant code than the largest budget can hold.
    let body = "    a = add(a, 1)\n".repeat(30);
    let functions: String = (0..60)
        .map(|number| format!("def add_{number}(a):\n{body}\n"))
        .collect();

    for tokens in [0, 1000, 8000] {
        let mut world = World::with_files(&[("README.md", &"Words.\n".repeat(4000))]);
        for number in 0..12 {
            world.write_file(&format!("clone/part{number}/sums.py"), &functions);
        }
        world.commit();
        world.set_variable("CONTEXT_TOKENS", &tokens.to_string());

        let prompt = first_prompt(&world);

        let size = section(&prompt, "project").len() + section(&prompt, "map").len();
        let budget = BYTES_PER_TOKEN * tokens;
        assert!(size <= budget, "{size} bytes for {tokens} tokens");
        assert!(size >= budget / 2, "{size} bytes for {tokens} tokens");
    }
}

#[test]
fn the_first_request_has_the_projects_prose_its_rules_and_its_commands() {
    let readme = "[![CI](https://ci.test/badge.svg)](https://ci.test)\n".repeat(200) + "It adds.";
    let guide = format!(
        "## Code of conduct\n{}## Style\nName tests for their behaviour.\n{}",
        "Be kind.\n".repeat(2000),
        "Be brief.\n".repeat(2000)
    );
    let workflow = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      \
                    - run: python -m unittest -v\n        env: {CALC_MODE: exact}\n      \
                    - run: black calc.py\n";
    let settings = "test_args = ['-b', '-k', '* *']\ntype_checker = 'sh types.sh'\n\
                    [suites.smoke]\ntest = 'python calc.py'\n";
    let world = World::with_files(&[
        ("README.md", &readme),
        ("CONTRIBUTING.md", "See the docs."),
        ("docs/contributing.md", &guide),
        (".github/workflows/ci.yml", workflow),
        ("patchproof.toml", settings),
    ]);

    let prompt = first_prompt(&world);

    let project = section(&prompt, "project");
    assert_has(project, "It adds.");
    assert_lacks(project, "ci.test");
    assert_has(project, "Name tests for their behaviour.");
    assert!(project.len() < 10_000, "{} bytes", project.len());
    for command in [
        "`-b -k '* *'`",
        "`python -m unittest -v`",
        "`black calc.py --check`",
        "`sh types.sh`",
        "`python calc.py`",
        "`CALC_MODE=exact`",
    ] {
        assert_has(section(&prompt, "testing"), command);
    }
}
