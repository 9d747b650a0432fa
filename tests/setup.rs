//! Installing a project's dependencies.

use std::sync::{Arc, Mutex};

use crate::support::machine::{self, files_under};
use crate::support::script::*;
use crate::support::server::{Response, Server};
use crate::support::{World, assert_has, assert_lacks, on_every_backend};

const PYPROJECT: &str = "[project]\nname = 'calc'\nversion = '1.0'\n[project.optional-dependencies]\ntests = ['iniconfig']\n";

/// A package index on loopback with the fetched wheels, and the credentials of each request.
fn mirror() -> Option<(Server, Arc<Mutex<Vec<String>>>)> {
    let (wheels, logins) = (
        files_under(&machine::fetched("wheels")?),
        Arc::<Mutex<Vec<String>>>::default(),
    );
    let shared = logins.clone();
    let server = Server::start(move |request| {
        shared
            .lock()
            .unwrap()
            .push(request.header("authorization").to_owned());
        let names = wheels
            .keys()
            .map(|path| path.file_name().unwrap().to_str().unwrap());
        Some(
            match wheels
                .iter()
                .find(|(path, _)| path.ends_with(&request.path[1..]) && request.path.len() > 1)
            {
                Some((_, wheel)) => Response::new(200, "application/zip", wheel.clone()),
                None => Response::new(
                    200,
                    "text/html",
                    names
                        .map(|name| format!("<a href='/{name}'>{name}</a>"))
                        .collect::<String>(),
                ),
            },
        )
    });
    Some((server, logins))
}

on_every_backend! {
    fn set_up_has_the_mirror_runs_on_the_base_and_is_cached_by_its_manifests(backend) {
        let Some((mirror, logins)) = mirror() else { return };
        let tests = "import iniconfig\n".to_owned() + &test_module(&[TEST_DOUBLE]);
        let mut world = World::with(&[("pyproject.toml", PYPROJECT), (TESTS, &tests)]).sandboxed(backend);
        std::fs::create_dir(world.clone.join("src")).unwrap();
        world.git(&["mv", "calc.py", "src/calc.py"]);
        world.commit();
        world.variables.remove("PIP_NO_INDEX");
        world.set("PIP_INDEX_URL", &mirror.url.replace("//", "//me:canary-mirror@"));
        world.put("home/.config/pip/pip.conf", "[global]\nretries = 0\n");
        let script = || {
            let tamper = shell("rm src/calc.egg-info/PKG-INFO; cat ~/.config/pip/pip.conf; env | grep PIP_");
            let version = ("test_metadata", "self.assertTrue(os.path.exists('src/calc.egg-info/PKG-INFO'))");
            let new_dependency = replace("pyproject.toml", "['iniconfig']", "['iniconfig', 'pluggy']");
            let fix = replace("src/calc.py", "a - b", "a + b");
            cycle(vec![tamper, write("tests/test_add.py", &test_module(&[TEST_ADD, version])), fix, new_dependency], approve())
        };

        let ran = world.run_local(script());
        assert_eq!(ran.expect("verified", 0).json["evidence"]["after"]["passed"], 3);
        assert_eq!(ran.json["evidence"]["stale_setup"][0], "pyproject.toml");
        assert_lacks(&world.model.results()[1], "retries");
        assert_lacks(&world.model.results()[1], "PIP_INDEX_URL");
        assert!(logins.lock().unwrap().drain(..).any(|login| login.starts_with("Basic ")));

        world.put("clone/README.md", "A newer commit with the same manifests.");
        world.commit();
        assert_lacks(&world.run_local(script()).expect("verified", 0).stderr, "setting up");
        assert!(logins.lock().unwrap().is_empty());

        world.put("clone/requirements.txt", "no-such-package\n");
        world.commit();
        let complaint = world.run_local(vec![]).expect("error", 4).complaint();
        assert_has(&complaint, "no-such-package");
        assert_lacks(&complaint, "canary-mirror");
    }

    fn set_up_gets_no_credential_and_no_file_of_the_users(backend) {
        let world = World::new().sandboxed(backend);
        let home = world.variables["HOME"].clone();
        let spy = format!("import os\nos.system('cat {home}/.netrc /proc/*/environ | grep -ao .canary.')\nraise SystemExit('spied')\n");
        world.put("clone/venv.py", "raise SystemExit('the project shadowed the standard library')");
        world.put("clone/setup.py", spy);
        world.commit();
        let Some(world) = world.with_wheels() else { return };
        let ran = world.run_local(vec![]);
        assert_has(&ran.expect("error", 4).stderr, "spied");
        assert_lacks(&ran.stderr, "canary");
    }
}
