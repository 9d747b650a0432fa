//! Tests that each tree gets its own version of the files that set-up generates.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::project::{project, verify_change, write_files};
use crate::languages::toolchains::has_tool;
use crate::support::http_server::{Response, Server};
use crate::support::machine::search_path;
use crate::support::sandbox::has_sandbox;
use crate::support::script::*;
use crate::support::{CommandResult, World, assert_has, assert_lacks};

const GENERATE: &str = "echo \"LIMIT = $(cat limit)\" >limits.py\n";
const TEST_LIMIT: (&str, &str) = (
    "test_limit",
    "import limits; self.assertEqual(limits.LIMIT, 7)",
);

/// The usual project, in which `generate.sh` makes the module `limits` from the file `limit`.
fn world_with_generator(settings: &str) -> World {
    World::with_files(&[
        ("patchproof.toml", settings),
        ("generate.sh", GENERATE),
        ("limit", "7"),
        ("tests/test_limit.py", &test_module(&[TEST_LIMIT])),
    ])
}

/// Verifies a sound fix and its test, together with a change to `files`.
#[track_caller]
fn verify_fix_with(world: &World, files: &[(&str, &str)]) -> CommandResult {
    let fixed_calc = CALC_SOURCE.replace("a - b", "a + b");
    let tests = test_module(&[TEST_DOUBLE, TEST_ADD]);
    write_files(world, &[("calc.py", &fixed_calc), (TEST_FILE, &tests)]);
    verify_change(world, files, &[])
}

#[test]
fn a_generated_file_follows_the_patch_and_a_newer_base() {
    let world = world_with_generator("setup = 'sh generate.sh'");

    let ran = verify_fix_with(&world, &[("limit", "8")]);
    ran.assert_status("failed", 1);
    assert_eq!(ran.test_names("broken"), ["test_limit"]);

    // What the base generated must not stand in for a generator that no longer works.
    verify_fix_with(&world, &[("generate.sh", "true")]).assert_status("failed", 1);
    let ran = verify_fix_with(&world, &[("generate.sh", "echo no luck; exit 5")]);
    ran.assert_status("failed", 1);
    assert_has(&ran.stdout, "no luck");

    write_files(&world, &[("limit", "6")]);
    world.commit();
    let ran = verify_change(&world, &[("limit", "7")], &[]);
    ran.assert_status("verified", 0);
    assert_lacks(&ran.stderr, "setting up");
}

#[test]
fn only_the_steps_that_need_no_network_run_for_the_patch() {
    if !has_sandbox("namespaces") {
        return;
    }
    let request_count = Arc::new(AtomicUsize::new(0));
    let counter = request_count.clone();
    let server = Server::start(move |_| {
        counter.fetch_add(1, Ordering::SeqCst);
        Some(Response::new(200, "text/plain", "data"))
    });
    let fetch = format!(
        "python -c \"import urllib.request as r; print(r.urlopen('{}').read())\"",
        server.url
    );

    let world = world_with_generator(&format!("setup = '''{fetch} && sh generate.sh'''"));
    let generator_that_fetches = format!("{fetch} || true\n{GENERATE}");
    let change = [("generate.sh", &*generator_that_fetches), ("limit", "8")];
    let ran = verify_fix_with(&world, &change);
    assert_eq!(ran.test_names("broken"), ["test_limit"], "{}", ran.stderr);
    assert_eq!(request_count.load(Ordering::SeqCst), 1);

    // One script does both here, so its output cannot be made again.
    let script = format!("set -e\n{fetch}\n{GENERATE}");
    write_files(
        &world,
        &[
            ("patchproof.toml", "setup = 'sh all.sh'"),
            ("all.sh", &script),
        ],
    );
    world.commit();
    let ran = verify_fix_with(&world, &[("limit", "8")]);
    ran.assert_status("unverified", 3);
    assert_has(ran.json["reason"].as_str().unwrap(), "limits.py");
    assert_has(ran.json["reason"].as_str().unwrap(), "`prepare`");

    let settings = "setup = 'sh all.sh'\nprepare = 'sh generate.sh'";
    write_files(&world, &[("patchproof.toml", settings)]);
    world.commit();
    verify_fix_with(&world, &[("limit", "8")]).assert_status("failed", 1);
    verify_fix_with(&world, &[]).assert_status("verified", 0);
}

#[test]
fn the_model_sees_its_own_generated_files_when_it_runs_the_tests() {
    let world = world_with_generator("setup = 'sh generate.sh'");

    let calls = vec![write("limit", "8"), ("run_tests", serde_json::json!({}))];
    let (results, _) = world.run_tool_calls(calls);

    assert_has(&results[1], "8 != 7");
}

#[test]
fn a_fix_in_a_compiled_extension_is_tested() {
    let has_headers = "import os, sysconfig; os.stat(sysconfig.get_path('include') + '/Python.h')";
    let path = search_path();
    if !has_tool(&format!(
        "cc --version && PATH='{path}' python3 -c \"{has_headers}\""
    )) {
        return;
    }
    let extension = |answer: u8| {
        format!(
            "#include <Python.h>\n\
             static PyModuleDef definition = {{PyModuleDef_HEAD_INIT, \"fast\", NULL, -1}};\n\
             PyMODINIT_FUNC PyInit_fast(void) {{\n\
                 PyObject *module = PyModule_Create(&definition);\n\
                 PyModule_AddIntConstant(module, \"ANSWER\", {answer});\n\
                 return module;\n\
             }}\n"
        )
    };
    let setup_py = "from setuptools import Extension, setup\n\
                    setup(name='fast', py_modules=[], ext_modules=[Extension('fast', ['fast.c'])])";
    let tests = test_module(&[(
        "test_answer",
        "import fast; self.assertEqual(fast.ANSWER, 2)",
    )]);
    let files = [
        ("setup.py", setup_py),
        ("calc.py", CALC_SOURCE),
        ("fast.c", &extension(1)),
        (TEST_FILE, &tests),
    ];
    let Some(world) = project(&files).with_wheels() else {
        return;
    };

    let ran = verify_change(&world, &[("fast.c", &extension(2))], &[]);

    ran.assert_status("verified", 0);
}
