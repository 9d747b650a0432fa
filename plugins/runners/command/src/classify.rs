//! Tells a patch's tests from its code, in a project of any language.
//!
//! Nothing says which test is in which file, so any test may depend on any test file. That makes
//! every test file a support file.

use patchproof_inline_tests::make::test_targets::TestTargets;
use patchproof_inline_tests::{ProjectFacts, c, cmake, javascript, make, python, rust, text_of};
use patchproof_sdk::runner::{Change, Role, Split};
use patchproof_sdk::{path, repo, roles};

const INTERPRETERS: &[&str] = &[
    "bash", "lua", "node", "perl", "php", "python", "python3", "ruby", "sh",
];

/// Returns the role of each changed file of the project at `root`.
pub fn classify(root: &str, changes: &[Change]) -> Vec<Split> {
    let project = ProjectFacts::new(root);
    let test_scripts = test_scripts(root, changes);
    let targets = TestTargets::read(&both_versions(root, "Makefile", changes));
    changes
        .iter()
        .map(|change| {
            let is_test_script = test_scripts.contains(&change.path)
                || cmake::test_scripts::is_test_script(&project, &change.path)
                || is_compiled_only_to_test(root, &targets, change);
            let role = role_of(&project, change, changes, is_test_script);
            roles::split(change, role, |_| Vec::new())
        })
        .collect()
}

fn role_of(
    project: &ProjectFacts,
    change: &Change,
    changes: &[Change],
    is_test_script: bool,
) -> Role {
    let (_, file_name) = path::split(&change.path);
    let is_tests = false;
    let is_support = is_named_as_test(file_name);
    if !matches!(
        roles::role(project.root, &change.path, is_tests, is_support),
        Role::Code
    ) {
        return Role::Support;
    }

    let role = match file_name {
        "Makefile" => make::role(change),
        _ if cmake::is_script(file_name) => cmake::role(change),
        _ if c::is_source(file_name) => c::role(change),
        _ if javascript::grammar_for(file_name).is_some() => javascript::role(change),
        _ => match rust::role(project, change, changes) {
            Role::Code => python::role(project, change),
            role => role,
        },
    };
    match role {
        Role::Tests => Role::Support,
        // A module that runs its own doctests is a test script too, but it has been split above.
        Role::Code if is_test_script && !runs_own_doctests(change) => Role::Support,
        role => role,
    }
}

fn is_named_as_test(file_name: &str) -> bool {
    let mut words = file_name.split(['.', '_', '-']);
    let (stem, extension) = file_name.rsplit_once('.').unwrap_or_default();
    roles::is_named_as_test(file_name)
        || words.any(|word| word == "spec")
        || extension == "t"
        || (stem == "check" && c::is_source(file_name))
}

/// A source with a block of tests holds the product too, although only the tests may compile it.
fn is_compiled_only_to_test(root: &str, targets: &TestTargets, change: &Change) -> bool {
    let file = path::relative(root, &change.path).unwrap_or_default();
    if !c::is_source(file) {
        return false;
    }
    let source = format!("{}\n{}", text_of(&change.base), text_of(&change.patched));
    let has_main = source.contains("main(") || source.contains("main (");
    targets.is_test_source(file, has_main) && !c::has_test_block(&source)
}

fn runs_own_doctests(change: &Change) -> bool {
    text_of(&change.patched).contains("doctest.testmod")
}

/// Returns the files that the project's test commands run as scripts, before or after the patch.
fn test_scripts(root: &str, changes: &[Change]) -> Vec<String> {
    let read = |folder, file| both_versions(folder, file, changes);

    let mut commands = TestTargets::read(&read(root, "Makefile")).commands;
    for settings in [read("", "patchproof.toml"), read(root, "package.json")] {
        for command in settings.split(['\n', '{', ',']).filter_map(test_setting) {
            commands += &format!("\n{command}");
        }
    }
    commands
        .split(['\n', ';', '&'])
        .filter_map(script_run_by)
        .filter_map(|script| path::resolve(root, script))
        .collect()
}

/// Returns the text of a file, followed by its text on the base if the patch changes it.
fn both_versions(folder: &str, file: &str, changes: &[Change]) -> String {
    let mut text = repo::text(folder, file).unwrap_or_default();
    let file = path::join(folder, file);
    if let Some(change) = changes.iter().find(|change| change.path == file) {
        text += &format!("\n{}", text_of(&change.base));
    }
    text
}

/// Returns the command in `test = "make check"` or `"test": "make check"`.
fn test_setting(setting: &str) -> Option<&str> {
    let (key, value) = setting.split_once(['=', ':'])?;
    let is_test = key.trim().trim_matches('"') == "test";
    is_test.then(|| value.trim_matches([' ', '"', '\'', '}']))
}

/// Returns the file that a command such as `sh check.sh` runs. A program that is given arguments,
/// or whose output is passed on, may be the product, so it does not count.
fn script_run_by(command: &str) -> Option<&str> {
    let words: Vec<&str> = command
        .trim_start_matches(['\t', '@'])
        .split_whitespace()
        .filter(|word| !word.starts_with('-'))
        .collect();
    match words[..] {
        [interpreter, script]
            if INTERPRETERS.contains(&interpreter) && !command.contains(" -m") =>
        {
            Some(script)
        }
        [script] => script.strip_prefix("./"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;

    #[test]
    fn a_script_that_the_test_command_runs_is_a_test_whatever_its_name() {
        repository(&[
            ("patchproof.toml", "test = 'sh -e prove.sh && make check'"),
            ("package.json", r#"{"scripts": {"test": "node sums.js"}}"#),
            (
                "Makefile",
                "all:\n\tsh build.sh\ncheck:\n\t@./verify\n\tsh calc.sh 2 3\n\tsh show.sh | grep 5\n",
            ),
        ]);
        assert_eq!(test_scripts("", &[]), ["verify", "prove.sh", "sums.js"]);
    }
}
