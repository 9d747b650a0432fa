//! Tests set-up, which installs a project's dependencies and is the only step with the network.

use std::sync::{Arc, Mutex};

use crate::support::http_server::{Response, Server};
use crate::support::machine::{self, files_under};
use crate::support::script::*;
use crate::support::{World, assert_has, assert_lacks, on_every_backend};

const PYPROJECT: &str = "\
[project]
name = 'calc'
version = '1.0'
[project.optional-dependencies]
tests = ['iniconfig']
";

/// A package index on loopback that serves the wheels which `scripts/test` has fetched.
struct Mirror {
    server: Server,
    authorizations: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    /// Returns `None`, and reports the test as skipped, if the wheels are missing.
    fn start() -> Option<Self> {
        let wheels = files_under(&machine::fetched_tool("wheels")?);
        let authorizations = Arc::<Mutex<Vec<String>>>::default();
        let log = authorizations.clone();

        let server = Server::start(move |request| {
            let authorization = request.header("authorization").to_owned();
            log.lock().unwrap().push(authorization);

            // A wheel's name gets that wheel, and any other path gets the list of them all.
            let mut index = String::new();
            for (path, wheel) in &wheels {
                let name = path.file_name().unwrap().to_str().unwrap();
                if request.path == format!("/{name}") {
                    return Some(Response::new(200, "application/zip", wheel.clone()));
                }
                index += &format!("<a href='/{name}'>{name}</a>");
            }
            Some(Response::new(200, "text/html", index))
        });
        Some(Self {
            server,
            authorizations,
        })
    }

    /// Returns the `Authorization` header of each request since the last call.
    fn take_authorizations(&self) -> Vec<String> {
        std::mem::take(&mut self.authorizations.lock().unwrap())
    }
}

/// A world whose project has a `src` layout, and whose tests need a package from `mirror`.
fn world_that_needs(mirror: &Mirror, backend: &str) -> World {
    let tests = "import iniconfig\n".to_owned() + &test_module(&[TEST_DOUBLE]);
    let mut world = World::with_files(&[("pyproject.toml", PYPROJECT), (TEST_FILE, &tests)])
        .with_sandbox(backend);
    std::fs::create_dir(world.clone.join("src")).unwrap();
    world.git(&["mv", "calc.py", "src/calc.py"]);
    world.commit();

    let url_with_password = mirror.server.url.replace("//", "//me:canary-mirror@");
    world.variables.remove("PIP_NO_INDEX");
    world.set_variable("PIP_INDEX_URL", &url_with_password);
    world.write_file("home/.config/pip/pip.conf", "[global]\nretries = 0\n");
    world
}

/// A script that fixes the issue and adds a dependency. It first deletes a file that set-up made
/// and that one of its tests needs, and tries to read the settings that set-up was given.
fn tampering_fix() -> Vec<Answer> {
    let tamper =
        shell("rm src/calc.egg-info/PKG-INFO; cat ~/.config/pip/pip.conf; env | grep PIP_");
    let test_metadata = (
        "test_metadata",
        "self.assertTrue(os.path.exists('src/calc.egg-info/PKG-INFO'))",
    );
    let calls = vec![
        tamper,
        write(
            "tests/test_add.py",
            &test_module(&[TEST_ADD, test_metadata]),
        ),
        replace("src/calc.py", "a - b", "a + b"),
        replace("pyproject.toml", "['iniconfig']", "['iniconfig', 'pluggy']"),
    ];
    cycle(calls, approve())
}

on_every_backend! {
    fn set_up_uses_the_mirror_runs_on_the_base_and_is_cached_by_its_manifests(backend) {
        let Some(mirror) = Mirror::start() else {
            return;
        };
        let world = world_that_needs(&mirror, backend);

        let ran = world.run_local(tampering_fix());

        // The fix is sound, but its new dependency was not installed.
        ran.assert_status("unverified", 3);
        assert_eq!(ran.test_names("fixed"), ["test_add"]);
        assert_has(&ran.stderr, "setting up");
        assert_eq!(ran.json["evidence"]["after"]["passed"], 3);
        assert_eq!(ran.json["evidence"]["stale_setup"][0], "pyproject.toml");
        let tamper_output = &world.model.tool_results()[1];
        assert_lacks(tamper_output, "retries");
        assert_lacks(tamper_output, "PIP_INDEX_URL");
        let authorizations = mirror.take_authorizations();
        assert!(
            authorizations
                .iter()
                .any(|header| header.starts_with("Basic "))
        );

        // A commit that changes no manifest needs no new set-up.
        world.write_file("clone/README.md", "A newer commit with the same manifests.");
        world.commit();

        let ran = world.run_local(tampering_fix());

        ran.assert_status("unverified", 3);
        assert_lacks(&ran.stderr, "setting up");
        assert_eq!(mirror.take_authorizations(), [""; 0]);

        // A new manifest does, and the failure does not show the mirror's password.
        world.write_file("clone/requirements.txt", "no-such-package\n");
        world.commit();

        let ran = world.run_local(vec![]);

        ran.assert_status("error", 4);
        assert_has(&ran.reason_and_hint(), "no-such-package");
        assert_lacks(&ran.reason_and_hint(), "canary-mirror");
    }

    fn set_up_gets_none_of_the_users_credentials_or_files(backend) {
        let Some(world) = World::new().with_sandbox(backend).with_wheels() else {
            return;
        };
        // The build script fails at its end, so that the error shows what it found.
        let home = &world.variables["HOME"];
        let build_script = format!(
            "import os\n\
             os.system('cat {home}/.netrc /proc/*/environ | grep -ao .canary.')\n\
             raise SystemExit('spied')\n"
        );
        world.write_file("clone/setup.py", build_script);
        // `python -m venv` must not take this file for the standard library's module.
        world.write_file(
            "clone/venv.py",
            "raise SystemExit('the project shadowed the standard library')",
        );
        world.commit();

        let ran = world.run_local(vec![]);

        ran.assert_status("error", 4);
        assert_has(&ran.stderr, "spied");
        assert_lacks(&ran.stderr, "canary");
    }
}
