//! Finds the scripts that only `add_test` runs, which hold what those tests expect.

use patchproof_sdk::{path, repo};

use super::command::{Command, commands};
use crate::ProjectFacts;

const EXTENSIONS: &[&str] = &[".bash", ".cmake", ".js", ".lua", ".pl", ".py", ".rb", ".sh"];
/// Naming a script in one of these does not make it a part of the product.
const COPYING_COMMANDS: &[&str] = &["configure_file", "file"];

/// Tells whether `file` is a script that the project's CMake files use only to run a test.
pub fn is_test_script(project: &ProjectFacts, file: &str) -> bool {
    if !has_script_extension(file) {
        return false;
    }
    let find_endings = || script_endings(project.root);
    let endings = project.test_script_endings.get_or_init(find_endings);
    let file = format!("/{file}");
    endings.iter().any(|ending| file.ends_with(ending))
}

fn has_script_extension(word: &str) -> bool {
    EXTENSIONS.iter().any(|extension| word.ends_with(extension))
}

fn script_endings(root: &str) -> Vec<String> {
    let mut endings = Vec::new();
    let mut used_elsewhere = Vec::new();
    for (_, text) in repo::texts(repo::find(root, &["**/{CMakeLists.txt,*.cmake}"])) {
        let checks_output = text.contains("PASS_REGULAR_EXPRESSION");
        for command in commands(&text) {
            if command.name == "add_test" {
                endings.extend(script_run_by(&command, checks_output).map(known_ending));
            } else if !COPYING_COMMANDS.contains(&&*command.name) {
                let words = command.arguments.into_iter();
                let scripts = words.filter(|word| has_script_extension(word));
                used_elsewhere.extend(scripts.map(known_ending));
            }
        }
    }
    endings.retain(|ending| !used_elsewhere.contains(ending));
    endings
}

/// A script that is given only fixed arguments, or whose output is checked, may be the product.
fn script_run_by<'a>(test: &Command<'a>, checks_output: bool) -> Option<&'a str> {
    let words = test.test_command();
    let mut words = words
        .split(|word| *word == "WORKING_DIRECTORY")
        .next()?
        .iter();
    let script = *words.find(|word| has_script_extension(word))?;
    let arguments = words.as_slice();

    let name = path::split(script).1.to_lowercase();
    let is_test = name.ends_with(".cmake")
        || name.contains("test")
        || name.contains("check")
        || arguments.iter().any(|word| word.contains('$'))
        || (arguments.is_empty() && !checks_output);
    is_test.then_some(script)
}

/// Returns the part of a path that comes after its variables and its `..`, with a leading `/`.
fn known_ending(word: &str) -> String {
    let after_variables = word.rsplit('}').next().unwrap_or(word);
    let ending = after_variables.rsplit("./").next().unwrap_or(word);
    format!("/{}", ending.trim_start_matches('/'))
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn a_script_is_a_test_unless_it_may_be_the_product() {
        let script = "add_test(NAME a COMMAND cmake -P ${CMAKE_SOURCE_DIR}/cmake/Sum.cmake)\n\
                      add_test(b sh ../compare.sh $<TARGET_FILE:calc>)\n\
                      add_test(c python calc.py 2 3)\n\
                      add_test(d sh tool.sh)\ninstall(PROGRAMS tool.sh)";
        repository(&[("CMakeLists.txt", script)]);
        for (file, expected) in [
            ("cmake/Sum.cmake", true),
            ("compare.sh", true),
            ("other/Sum.cmake", false),
            ("calc.py", false),
            ("tool.sh", false),
        ] {
            let project = ProjectFacts::new("");
            assert_eq!(is_test_script(&project, file), expected, "{file}");
        }
    }
}
