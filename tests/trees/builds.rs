//! Tests that each tree is built from its own sources, and so are the packages that it imports.

use super::project::{project, verify_change};
use crate::languages::toolchains::has_tool;
use crate::support::World;

const WRONG_AREA: &str = "exports.area = (width, height) => width + height;";
const RIGHT_AREA: &str = "exports.area = (width, height) => width * height;";

fn node_test(name: &str, module: &str, call: &str, expected: u8) -> String {
    format!(
        "require('node:test')('{name}', () => \
         require('assert').equal(require('{module}').{call}, {expected}));"
    )
}

/// A workspace in which `room` imports `shapes` through a `dist` folder that `script` builds.
fn workspace(script: &str) -> World {
    let shapes = format!(
        r#"{{"name": "shapes", "version": "1.0.0", "main": "dist/area.js",
            "scripts": {{"{script}": "mkdir -p dist && cp area.js dist", "test": "node --test"}}}}"#
    );
    let room = r#"{"name": "room", "dependencies": {"shapes": "*"},
                   "scripts": {"test": "node --test"}}"#;
    project(&[
        ("package.json", r#"{"workspaces": ["shapes", "room"]}"#),
        (".npmrc", "offline=true"),
        ("shapes/package.json", &shapes),
        ("shapes/area.js", WRONG_AREA),
        (
            "shapes/square.test.js",
            &node_test("square", "./area", "area(2, 2)", 4),
        ),
        ("room/package.json", room),
        (
            "room/square.test.js",
            &node_test("square", "shapes", "area(2, 2)", 4),
        ),
    ])
}

#[test]
fn a_package_sees_the_patched_build_of_its_sibling() {
    if !has_tool("npm --version") {
        return;
    }
    // Installing runs the first of these scripts, and does not run the second.
    for script in ["prepare", "build"] {
        let world = workspace(script);

        let test = node_test("oblong", "shapes", "area(2, 3)", 6);
        let change = [
            ("shapes/area.js", RIGHT_AREA),
            ("room/oblong.test.js", &test),
        ];
        verify_change(&world, &change, &[]).assert_status("verified", 0);

        let old_sum = node_test("sum", "shapes", "area(1, 3)", 4);
        world.write_file("clone/room/sum.test.js", old_sum);
        world.commit();
        let test = node_test("oblong", "./area", "area(2, 3)", 6);
        let change = [
            ("shapes/area.js", RIGHT_AREA),
            ("shapes/oblong.test.js", &test),
        ];
        let ran = verify_change(&world, &change, &[]);
        ran.assert_status("failed", 1);
        assert_eq!(ran.json["evidence"]["broken"][0]["project"], "room");
    }
}

#[test]
fn cmake_takes_a_new_default_and_its_tests_leave_nothing_in_the_build_folder() {
    if !has_tool("cmake --version") {
        return;
    }
    // A test runs in the build folder, and `mkdir` fails if an earlier run's folder is there.
    let lists = |size: u8| {
        format!(
            "cmake_minimum_required(VERSION 3.10)\n\
             project(sizes NONE)\n\
             enable_testing()\n\
             set(SIZE {size} CACHE STRING \"\")\n\
             file(WRITE ${{CMAKE_BINARY_DIR}}/size ${{SIZE}})\n\
             add_test(NAME size COMMAND sh -c \"mkdir out && grep 2 size\")\n"
        )
    };
    let world = project(&[("CMakeLists.txt", &lists(1))]);

    let ran = verify_change(&world, &[("CMakeLists.txt", &lists(2))], &[]);

    ran.assert_status("verified", 0);
}

#[test]
fn composer_finds_a_class_that_the_patch_adds() {
    if !has_tool("composer --version && phpunit --version") {
        return;
    }
    let test = "<?php class SizeTest extends PHPUnit\\Framework\\TestCase {\n\
                function testOld() { $this->assertTrue(class_exists('Small')); }\n\
                function testNew() { $this->assertTrue(class_exists('Large')); } }";
    let settings = "<phpunit bootstrap='vendor/autoload.php'><testsuites><testsuite name='all'>\
                    <directory>tests</directory></testsuite></testsuites></phpunit>";
    let composer =
        r#"{"autoload": {"classmap": ["src"]}, "repositories": {"packagist.org": false}}"#;
    let world = project(&[
        ("composer.json", composer),
        ("phpunit.xml", settings),
        ("src/small.php", "<?php class Small {}"),
        ("tests/SizeTest.php", test),
    ]);

    let ran = verify_change(&world, &[("src/large.php", "<?php class Large {}")], &[]);

    ran.assert_status("verified", 0);
}
