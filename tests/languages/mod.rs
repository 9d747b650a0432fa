//! Every runner against its real tool, on a small project whose `add` subtracts.

mod command;
mod compiled;
mod dependencies;
mod javascript;
mod python;
mod scripted;

use std::process::Command;

use crate::support::machine::require;
use crate::support::{Ran, World, assert_has};

/// A project, and the text of each kind of test in its language.
#[derive(Default)]
struct Sample<'a> {
    runner: &'a str,
    /// A shell line that succeeds where the tool is installed.
    probe: &'a str,
    manifests: &'a [(&'a str, &'a str)],
    /// The code's path and text. It holds `a - b`.
    code: (&'a str, &'a str),
    /// The test file's path, and its text with `TESTS` where the tests go.
    tests: (&'a str, &'a str),
    /// One that passes, one that is skipped, and one with two passing parameter cases.
    steady: &'a str,
    /// How many cases that passes and skips.
    counts: (u64, u64),
    /// Passes only with the fix. Its id holds `adds`.
    regression: &'a str,
    hanging: &'a str,
    /// A limit that a normal run stays well within, in seconds.
    patience: u32,
}

/// A world with this machine's own toolchains and package registries, and nothing committed but `files`.
fn world_of(files: &[(&str, &str)]) -> World {
    let mut world = World::new();
    world.git(&["rm", "--quiet", "-r", "."]);
    for (path, contents) in files {
        world.put(&format!("clone/{path}"), contents);
    }
    world.commit();
    world.variables.remove("PIP_NO_INDEX");
    let settings = [
        "PATH",
        "HOME",
        "RUSTUP_HOME",
        "JAVA_HOME",
        "SSL_CERT_FILE",
        "NODE_EXTRA_CA_CERTS",
        "PIP_CERT",
        "PIP_INDEX_URL",
    ];
    let wanted = |name: &str| settings.contains(&name) || name.to_lowercase().ends_with("_proxy");
    world
        .variables
        .extend(std::env::vars().filter(|(name, _)| wanted(name)));
    world
}

fn has_tool(probe: &str) -> bool {
    require(
        probe,
        Command::new("sh")
            .args(["-c", probe])
            .output()
            .unwrap()
            .status
            .success(),
    )
}

fn in_clone(world: &World, command: &str) -> Ran {
    world.run(&[command, "--path", "clone"])
}

impl Sample<'_> {
    fn world(&self) -> World {
        let tests = self.tests.1.replace("TESTS", self.steady);
        world_of(&[self.manifests, &[self.code, (self.tests.0, &tests)]].concat())
    }

    fn write(&self, world: &World, operator: &str, tests: &str) {
        world.put(
            &format!("clone/{}", self.code.0),
            self.code
                .1
                .replace("a - b", operator)
                .replace("a - $b", &operator.replace('b', "$b")),
        );
        world.put(
            &format!("clone/{}", self.tests.0),
            self.tests.1.replace("TESTS", tests),
        );
    }

    fn check(&self) {
        if has_tool(self.probe) {
            self.check_in(self.world());
        }
    }

    /// Passing, skipped, parametrised, failing, not compiling, nothing collected, and hanging.
    fn check_in(&self, world: World) {
        let with = |test: &str| format!("{}\n{test}", self.steady);
        self.write(&world, "a + b", &with(self.regression));
        let ran = in_clone(&world, "verify");
        assert_has(
            &ran.expect("verified", 0).stderr,
            &format!(" with {}: ", self.runner),
        );
        let (evidence, fixed) = (&ran.json["evidence"], ran.tests("fixed"));
        assert!(
            fixed.len() == 1 && fixed[0].to_lowercase().contains("adds"),
            "{evidence}"
        );
        assert_eq!(
            (&evidence["base"]["passed"], &evidence["base"]["skipped"]),
            (&self.counts.0.into(), &self.counts.1.into())
        );
        assert_eq!(evidence["fixed"][0]["basis"], "test");

        self.write(&world, "a - b", &with(self.regression));
        assert_eq!(
            in_clone(&world, "verify")
                .expect("failed", 1)
                .tests("broken"),
            fixed
        );

        self.write(&world, "a +) b", self.steady);
        let ran = in_clone(&world, "verify");
        assert!(
            ran.expect("failed", 1).json["evidence"]["after"]["unbuilt"].as_u64() > Some(0),
            "{}",
            ran.stdout
        );

        self.check_without_results(world);
    }

    /// Nothing collected, and hanging.
    fn check_without_results(&self, mut world: World) {
        self.write(&world, "a + b", "");
        assert_eq!(
            in_clone(&world, "test").expect("failed", 1).json["projects"][0]["cases"],
            serde_json::json!([])
        );

        world.set("SANDBOX_TIMEOUT", &self.patience.to_string());
        self.write(&world, "a + b", self.hanging);
        let ran = in_clone(&world, "test");
        assert_ne!(ran.code, 0);
        assert_has(&ran.stdout, "no result within");
    }
}
