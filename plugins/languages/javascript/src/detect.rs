//! Finds the packages in the repository that use a given test framework.

use patchproof_sdk::npm::{self, Package};
use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};

use crate::framework::{self, AVA, Framework, TAP, TAPE};
use crate::inner_packages::{OuterTests, can_be_set_up, has_own_tests};
use crate::step::{Kind, Step};
use crate::steps::Scripts;
use crate::test_script::find_main_step;

/// Why a runner fits a package.
struct Claim {
    confidence: Confidence,
    reason: String,
    /// The package's tests may include those of the packages inside it.
    covers_inner_packages: bool,
}

/// Returns a project for each package that uses `framework`. A package that lies inside such a
/// project is a part of it, unless the outer one is known to leave its tests out.
pub fn detect(framework: &Framework) -> Vec<Project> {
    projects_among(framework, &read_package_folders())
}

fn projects_among(framework: &Framework, folders: &[Scripts]) -> Vec<Project> {
    // The folders are sorted, so a package is seen before the packages inside it.
    let mut projects: Vec<Project> = Vec::new();
    let mut covering_packages: Vec<(&str, OuterTests)> = Vec::new();
    for folder in folders {
        let is_separate = |tests: &OuterTests| {
            tests.leave_out(folder)
                && find_main_step(folder, Some(framework)).is_some()
                && has_own_tests(folder)
                && can_be_set_up(folder, framework)
        };
        let mut outer_packages = covering_packages.iter();
        if outer_packages.any(|(root, tests)| is_inside(&folder.root, root) && !is_separate(tests))
        {
            continue;
        }
        let Some(claim) = assess(framework, folder, folders) else {
            continue;
        };
        if claim.covers_inner_packages && has_inner_packages(&folder.root, folders) {
            covering_packages.push((&folder.root, OuterTests::read(folder, Some(framework))));
        }
        let mut project = repo::project(
            &folder.root,
            "package.json",
            claim.confidence,
            &claim.reason,
        );
        project
            .uses
            .extend(local_dependencies(&folder.package, folders));
        projects.push(project);
    }
    projects
}

/// Tells whether the `test` script at `root` runs only the tests of other packages, and each of
/// those has a runner. It then holds no test that the runners miss.
pub fn only_runs_known_packages(root: &str) -> bool {
    let steps = Scripts::read(root).steps_of_script("test");
    let mut kinds = steps.iter().map(|step| step.kind);
    let is_missed = |folder: &Scripts| folder.root != root && lacks_a_runner(folder);

    kinds.clone().any(|kind| kind == Kind::OtherPackages)
        && kinds.all(|kind| matches!(kind, Kind::OtherPackages | Kind::Other))
        && !read_package_folders().iter().any(is_missed)
}

/// Returns the folders of the packages that depend on the one at `root`, and that have tests which
/// no runner runs.
pub(crate) fn users_without_a_runner(root: &str) -> Vec<String> {
    let folders = read_package_folders();
    let is_user = |folder: &Scripts| {
        let mut used_roots = local_dependencies(&folder.package, &folders).into_iter();
        used_roots.any(|used_root| used_root == root)
    };
    let users = folders.iter().filter(|folder| {
        let is_related =
            path::upwards(root).any(|outer| outer == folder.root) || is_inside(&folder.root, root);
        !is_related && lacks_a_runner(folder) && is_user(folder)
    });
    users.map(|folder| folder.root.clone()).collect()
}

/// Returns the folders of the packages inside the project at `root` that have tests of their own,
/// but are no projects and do not seem to be tested by one.
pub(crate) fn inner_packages_not_run(root: &str) -> Vec<String> {
    let folders = read_package_folders();
    if !has_inner_packages(root, &folders) {
        return Vec::new();
    }
    let frameworks = framework::ALL.into_iter();
    let projects = frameworks.flat_map(|framework| projects_among(framework, &folders));
    let inner_roots: Vec<String> = projects
        .map(|project| project.root)
        .filter(|other| is_inside(other, root))
        .collect();
    // An inner project names the packages inside it by itself.
    let is_in_inner_project = |folder: &Scripts| {
        path::upwards(&folder.root).any(|outer| inner_roots.iter().any(|other| other == outer))
    };

    let outer_tests = OuterTests::read(&Scripts::read(root), None);
    let missed = folders.iter().filter(|folder| {
        is_inside(&folder.root, root)
            && !is_in_inner_project(folder)
            && !outer_tests.include(folder)
            && has_own_tests(folder)
    });
    missed.map(|folder| folder.root.clone()).collect()
}

fn has_inner_packages(root: &str, all_folders: &[Scripts]) -> bool {
    all_folders.iter().any(|other| is_inside(&other.root, root))
}

fn lacks_a_runner(folder: &Scripts) -> bool {
    let steps = folder.steps_of_script("test");
    // `npm init` writes a test script that only prints an error and exits.
    let does_something =
        |step: &Step| !step.command.starts_with("echo ") && !step.command.starts_with("exit ");
    let has_runner = |framework: &&Framework| assess(framework, folder, &[]).is_some();
    steps.iter().any(does_something) && !framework::ALL.iter().any(has_runner)
}

fn read_package_folders() -> Vec<Scripts> {
    let roots = package_folders();
    roots.iter().map(|root| Scripts::read(root)).collect()
}

/// Returns the sorted folders of the packages that may have tests. A member of the workspace with a
/// `test` script is among them even in a folder such as `examples`.
fn package_folders() -> Vec<String> {
    let mut folders = repo::project_folders("package.json");
    let members = npm::listed_roots("").into_iter();
    folders.extend(members.filter(|root| Package::read(root).script("test").is_some()));
    folders.sort();
    folders.dedup();
    folders
}

fn assess(framework: &Framework, folder: &Scripts, all_folders: &[Scripts]) -> Option<Claim> {
    // The runner follows AVA through events that it has only from version 1 on.
    let range = folder.package.range_of(framework.name).unwrap_or_default();
    if *framework == AVA && range.trim_start_matches(['^', '~']).starts_with("0.") {
        return None;
    }
    if find_main_step(folder, None).is_some() {
        return assess_scripts(framework, folder);
    }

    // The root of a monorepo may hold a dependency or a configuration only for the packages inside.
    let has_nested_packages = has_inner_packages(&folder.root, all_folders);
    // A script that starts none of these says better than their defaults which tests there are.
    let is_ruled_out = [AVA, TAP].contains(framework) && folder.package.script("test").is_some();
    let claim = |confidence, reason: &str| Claim {
        confidence,
        reason: reason.into(),
        covers_inner_packages: true,
    };

    if has_nested_packages || is_ruled_out || *framework == TAPE {
        None
    } else if repo::has(&folder.root, framework.config_glob) {
        Some(claim(Confidence::Likely, "it has a settings file for it"))
    } else if folder.package.depends_on(framework.name) {
        Some(claim(Confidence::Guess, "it depends on it"))
    } else {
        None
    }
}

/// Every runner makes the same choice among the frameworks that the scripts start. The one that
/// comes first wins, and the others' steps become its further suites.
fn assess_scripts(framework: &Framework, folder: &Scripts) -> Option<Claim> {
    let step = find_main_step(folder, Some(framework))?;
    let is_first = find_main_step(folder, None)?.kind.framework() == Some(framework);
    let confidence = match step.script_names.first() {
        _ if !is_first => Confidence::Guess,
        Some(name) if name == "test" => Confidence::Certain,
        _ => Confidence::Likely,
    };

    let steps = folder.steps_of_script("test");
    let runs_inner_scripts = steps.iter().any(|step| step.kind == Kind::OtherPackages);
    Some(Claim {
        confidence,
        reason: format!("its `{}` script starts it", step.script_name()),
        covers_inner_packages: is_first && !runs_inner_scripts,
    })
}

fn is_inside(folder: &str, outer_folder: &str) -> bool {
    folder != outer_folder && path::relative(outer_folder, folder).is_some()
}

/// Returns the folders of the repository's packages that `package` depends on, directly or not.
fn local_dependencies(package: &Package, all_folders: &[Scripts]) -> Vec<String> {
    let mut roots = Vec::new();
    let mut pending_packages = vec![package];
    while let Some(user) = pending_packages.pop() {
        for folder in all_folders {
            if let Some(name) = folder.package.name()
                && user.depends_on(name)
                && !roots.contains(&folder.root)
            {
                roots.push(folder.root.clone());
                pending_packages.push(&folder.package);
            }
        }
    }
    roots
}

#[cfg(test)]
mod tests {
    use patchproof_sdk::testing::repository;

    use super::*;
    use crate::framework::{MOCHA, NODE_TEST, VITEST};

    fn claims(framework: &Framework) -> Vec<(String, Confidence)> {
        let projects = detect(framework).into_iter();
        projects
            .map(|project| (project.root, project.confidence))
            .collect()
    }

    #[test]
    fn the_framework_of_the_first_step_is_the_surest() {
        let manifest = r#"{"devDependencies": {"ava": "6"},
            "scripts": {"test": "npm run unit && mocha", "unit": "node --test"}}"#;
        repository(&[("package.json", manifest), ("vitest.config.js", "")]);

        assert_eq!(claims(&NODE_TEST), [(String::new(), Confidence::Certain)]);
        assert_eq!(claims(&MOCHA), [(String::new(), Confidence::Guess)]);
        assert_eq!(claims(&AVA), []);
        assert_eq!(claims(&VITEST), []);
    }

    #[test]
    fn a_root_that_runs_the_scripts_of_its_packages_does_not_stand_for_them() {
        for (script, expected_count) in [("vitest", 1), ("vitest && pnpm -r test", 2)] {
            let root_manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
            repository(&[
                ("package.json", &root_manifest),
                ("a/package.json", r#"{"scripts": {"test": "vitest"}}"#),
            ]);
            assert_eq!(claims(&VITEST).len(), expected_count, "{script}");
        }
    }

    #[test]
    fn an_inner_package_whose_tests_the_root_leaves_out_is_a_project_or_is_named() {
        let installed = r#""mocha"}, "devDependencies": {"mocha": "10""#;
        for (outer, folder, inner, is_project, is_named) in [
            ("mocha test", "plugins/a", installed, true, false),
            ("mocha test", "plugins/a", r#""mocha""#, false, true),
            (
                "mocha test",
                "plugins/a",
                r#""node test/a.js""#,
                false,
                true,
            ),
            ("mocha test", "plugins/a", r#""eslint .""#, false, false),
            ("mocha test", "templates/a", installed, false, false),
            ("mocha $FILES", "plugins/a", installed, false, true),
            ("mocha '**/test/*.js'", "plugins/a", installed, false, false),
        ] {
            let manifest = |script: &str| format!(r#"{{"scripts": {{"test": {script}}}}}"#);
            repository(&[
                ("package.json", &manifest(&format!("{outer:?}"))),
                (&format!("{folder}/package.json"), &manifest(inner)),
                (&format!("{folder}/test/a.js"), ""),
            ]);

            assert_eq!(claims(&MOCHA).len() == 2, is_project, "{outer}, {inner}");
            let named_count = inner_packages_not_run("").len();
            assert_eq!(named_count == 1, is_named, "{outer}, {inner}");
        }
    }

    #[test]
    fn a_member_is_installed_with_its_workspace_and_is_no_project_if_the_root_runs_it() {
        for (script, expected_count) in [("vitest", 1), ("vitest run src", 2)] {
            let root = format!(r#"{{"workspaces": ["a"], "scripts": {{"test": "{script}"}}}}"#);
            let member = r#"{"scripts": {"test": "vitest"}, "dependencies": {"x": "1"}}"#;
            repository(&[
                ("package.json", &root),
                ("a/package.json", member),
                ("a/sum.test.js", ""),
            ]);

            assert_eq!(claims(&VITEST).len(), expected_count, "{script}");
            assert!(inner_packages_not_run("").is_empty(), "{script}");
        }
    }

    #[test]
    fn a_package_whose_tests_have_no_runner_is_not_overlooked() {
        for (script, is_known) in [
            ("mocha", true),
            ("echo none && exit 1", true),
            ("node t.js", false),
        ] {
            let user =
                format!(r#"{{"scripts": {{"test": "{script}"}}, "dependencies": {{"a": "*"}}}}"#);
            repository(&[
                (
                    "package.json",
                    r#"{"scripts": {"test": "eslint . && pnpm -r test"}}"#,
                ),
                (
                    "a/package.json",
                    r#"{"name": "a", "scripts": {"test": "ava"}}"#,
                ),
                ("b/package.json", &user),
            ]);

            assert_eq!(only_runs_known_packages(""), is_known, "{script}");
            assert_eq!(users_without_a_runner("a").is_empty(), is_known, "{script}");
        }
    }

    #[test]
    fn a_declared_member_with_tests_is_a_package_wherever_it_lies() {
        repository(&[
            ("package.json", r#"{"workspaces": ["examples/*"]}"#),
            (
                "examples/a/package.json",
                r#"{"scripts": {"test": "jest"}}"#,
            ),
            ("examples/b/package.json", "{}"),
        ]);
        assert_eq!(package_folders(), ["", "examples/a"]);
    }

    #[test]
    fn a_package_uses_what_its_siblings_use() {
        let folder = |name: &str, dependency: &str| Scripts {
            root: name.into(),
            run_command: String::new(),
            package: Package::parse(&format!(
                r#"{{"name": "{name}", "dependencies": {{"{dependency}": "*"}}}}"#
            )),
        };
        let folders = [
            folder("a", "b"),
            folder("b", "c"),
            folder("c", "b"),
            folder("d", "a"),
        ];

        assert_eq!(
            local_dependencies(&folders[0].package, &folders),
            ["b", "c"]
        );
    }
}
