//! Finds the commands of a CMake project that define its tests, and the programs that those run.

mod command;
mod expand;
pub mod test_scripts;

use std::collections::BTreeSet;

use patchproof_sdk::roles::text_of;
use patchproof_sdk::runner::{Change, Role};
use patchproof_sdk::{path, repo};

use self::command::{Command, commands};
use crate::ProjectFacts;
use crate::halves::{self, Region, mentions, with_space_before};

const BLOCK_COMMANDS: &[&str] = &["if", "foreach", "while", "function", "macro"];
/// A source with one of these defines tests for a framework that supplies `main`.
const FRAMEWORK_HEADERS: &[&str] = &["gtest/gtest.h", "catch2/", "catch.hpp", "boost/test/"];

pub fn is_script(file: &str) -> bool {
    file.ends_with("CMakeLists.txt") || file.ends_with(".cmake")
}

/// Returns the role of a CMake script.
pub fn role(change: &Change) -> Role {
    let mut targets = test_targets(&text_of(&change.base));
    targets.extend(test_targets(&text_of(&change.patched)));
    let both_versions = format!("{}\n{}", text_of(&change.base), text_of(&change.patched));
    let variables = test_variables(&both_versions, &targets);
    halves::role_without_names(change, |source| find_regions(source, &targets, &variables))
}

/// Returns the variables that `script` reads only in the commands for tests.
fn test_variables<'a>(script: &'a str, targets: &BTreeSet<String>) -> BTreeSet<&'a str> {
    let regions = find_regions(script, targets, &BTreeSet::new());
    let test_regions = regions.iter().filter(|region| region.name.is_empty());
    let test_text: String = test_regions
        .map(|region| &script[region.range.clone()])
        .collect();

    let commands = commands(script);
    let mut variables: BTreeSet<&str> = commands.iter().filter_map(Command::variable).collect();
    variables.retain(|name| {
        let reference = format!("${{{name}}}");
        let count = test_text.matches(&reference).count();
        !name.starts_with("CMAKE_") && count > 0 && count == script.matches(&reference).count()
    });
    variables
}

/// Tells whether a source file is a program that tests the project, whatever its name.
pub fn is_test_program(project: &ProjectFacts, change: &Change) -> bool {
    if FRAMEWORK_HEADERS.iter().any(|name| mentions(change, name)) {
        return true;
    }
    if !mentions(change, "main(") && !mentions(change, "main (") {
        return false;
    }

    let find_sources = || test_program_sources(project.root);
    let sources = project.test_program_sources.get_or_init(find_sources);
    sources.contains(&change.path)
}

fn test_program_sources(root: &str) -> Vec<String> {
    let mut sources = Vec::new();
    for (script_path, script) in repo::texts(repo::find(root, &["**/CMakeLists.txt"])) {
        let (folder, _) = path::split(&script_path);
        let depth = path::upwards(folder).take_while(|it| *it != root).count();
        let script = expand::expand(&script, &format!(".{}", "/..".repeat(depth)));
        let targets = test_targets(&script);
        for command in commands(&script) {
            if command.name == "add_executable" && is_about(&command, &targets) {
                let words = command.arguments.iter().skip(1);
                sources.extend(words.filter_map(|word| path::resolve(folder, word)));
            }
        }
    }
    sources
}

/// Returns the programs that exist to be run as tests. A test may also run the product itself, but
/// then it gives it arguments or checks its output, or the script installs it.
fn test_targets(script: &str) -> BTreeSet<String> {
    let commands = commands(script);
    let checks_output = script.contains("PASS_REGULAR_EXPRESSION");

    let mut targets = BTreeSet::new();
    for command in commands.iter().filter(|command| command.defines_tests()) {
        if let [program, arguments @ ..] = command.test_command() {
            let (_, file_name) = path::split(program);
            let target = file_name
                .trim_start_matches("$<TARGET_FILE:")
                .trim_end_matches('>');
            let lower_case = target.to_lowercase();
            let is_named_as_test = lower_case.contains("test") || lower_case.contains("check");
            if is_named_as_test || (arguments.is_empty() && !checks_output) {
                targets.insert(target.to_owned());
            }
        }
    }
    for command in commands.iter().filter(|command| command.name == "install") {
        targets.retain(|target| !command.arguments.contains(&target.as_str()));
    }
    targets
}

fn is_about(command: &Command, targets: &BTreeSet<String>) -> bool {
    let first_argument = command.arguments.first();
    first_argument.is_some_and(|argument| targets.contains(*argument))
}

/// Finds the commands that define tests or build their programs. A block such as `foreach` that has
/// one of them counts as a whole, since its commands mean nothing outside it.
fn find_regions(
    source: &str,
    targets: &BTreeSet<String>,
    variables: &BTreeSet<&str>,
) -> Vec<Region> {
    let mut regions = vec![Region::end_of("", source.len())];
    let mut test_functions = BTreeSet::new();
    let commands = commands(source);

    let mut block_start = 0;
    let mut depth = 0;
    let mut has_tests = false;
    for (index, command) in commands.iter().enumerate() {
        let name = command.name.as_str();
        if depth == 0 {
            block_start = index;
            has_tests = false;
        }
        depth += i32::from(BLOCK_COMMANDS.contains(&name));
        depth -= i32::from(name.starts_with("end"));
        let builds_test = name.contains("target") || name == "add_executable";
        let mut arguments = command.arguments.iter();
        let needs_test =
            name == "add_dependencies" && arguments.any(|word| targets.contains(*word));
        has_tests |= command.defines_tests()
            || needs_test
            || (name == "set_property" && command.arguments.first() == Some(&"TEST"))
            || test_functions.contains(name)
            || command
                .variable()
                .is_some_and(|name| variables.contains(name))
            || (builds_test && is_about(command, targets));

        if depth == 0 && has_tests {
            let opening = &commands[block_start];
            if matches!(opening.name.as_str(), "function" | "macro") {
                test_functions.extend(opening.arguments.first().map(|name| name.to_lowercase()));
            }
            // They share one name, so that they keep their order in the other version.
            let range = with_space_before(source, opening.range.start..command.range.end);
            regions.push(Region::tests("", "", range));
        } else if depth == 0
            && commands[block_start..=index]
                .iter()
                .any(Command::may_switch_assertions)
        {
            let range = commands[block_start].range.start..command.range.end;
            regions.push(Region::tests(
                "",
                "assertions",
                with_space_before(source, range),
            ));
        }
    }
    regions
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;
    use crate::halves::tests::describe;

    const BASE: &str = "add_library(calc a.c) # add_test(\nadd_test(NAME adds COMMAND app 2 3)";

    #[test]
    fn the_commands_that_define_tests_are_split_from_the_build() {
        let will_fail = "\nset_tests_properties(adds PROPERTIES WILL_FAIL 1)";
        let new_program =
            "\nadd_executable(sums sums.c)\nforeach(n 1)\nadd_test(s sums)\nendforeach()";
        let other_build = BASE.replace("a.c", "b.c");

        assert_eq!(describe(role, BASE, &other_build), "code");
        assert_eq!(
            describe(role, BASE, &format!("{BASE}{will_fail}")),
            "support"
        );
        assert_eq!(
            describe(role, BASE, &format!("{other_build}{new_program}")),
            format!("{BASE}{new_program}|{other_build}")
        );
    }

    #[test]
    fn settings_that_only_tests_feel_are_no_fix() {
        for (lines, expected) in [
            ("set(LIMIT 1)\nadd_test(a app ${LIMIT})", "support"),
            (
                "set(LIMIT 1)\nadd_test(a app ${LIMIT})\nadd_definitions(${LIMIT})",
                "code",
            ),
            ("if(A)\nset(CMAKE_BUILD_TYPE 1)\nendif()", "support"),
            ("add_definitions(-DNDEBUG=1)", "support"),
            ("add_test(s sums)\nadd_dependencies(all1 sums)", "support"),
            ("set_property(TEST adds PROPERTY WILL_FAIL 1)", "support"),
        ] {
            let base = format!("{BASE}\n{lines}");
            assert_eq!(
                describe(role, &base, &base.replace('1', "4")),
                expected,
                "{lines}"
            );
        }
    }

    #[test]
    fn a_test_program_is_found_through_variables_loops_and_functions() {
        let test = "add_executable(${t} ${t}.c)\nadd_test(NAME ${t} COMMAND ${t})";
        let product = "set(t app)\nadd_executable(${t} ${t}.c)";
        for script in [
            format!("set(t sums)\n{test}"),
            format!("project(sums C)\nset(t ${{PROJECT_NAME}})\n{test}"),
            format!("list(APPEND all sums)\nforeach(t IN LISTS all)\n{test}\nendforeach()"),
            format!("function(Prove t)\n{test}\nendfunction()\nprove(sums)"),
            "add_executable(s ${CMAKE_SOURCE_DIR}/src/sums.c)\nadd_test(s ${BIN}/s)".into(),
        ] {
            repository(&[("c/src/CMakeLists.txt", &format!("{script}\n{product}"))]);
            assert_eq!(test_program_sources("c"), ["c/src/sums.c"], "{script}");
        }
    }

    #[test]
    fn a_program_that_only_tests_run_is_a_test_but_the_product_is_not() {
        let script = "add_executable(sums sums.c calc.c)\nadd_test(NAME s COMMAND sums)\n\
                      add_executable(app app.c calc.c)\nadd_test(a app 2 3)";
        repository(&[("CMakeLists.txt", script)]);
        for (file, source, expected) in [
            ("sums.c", "int main() {}", true),
            ("app.c", "int main() {}", false),
            ("calc.c", "int add() {}", false),
        ] {
            let change = Change {
                path: file.into(),
                base: None,
                patched: Some(source.into()),
            };
            assert_eq!(
                is_test_program(&ProjectFacts::new(""), &change),
                expected,
                "{file}"
            );
        }
    }
}
