//! Finds the packages in the repository that use a given test framework.

use patchproof_sdk::runner::{Confidence, Project};
use patchproof_sdk::{path, repo};

use crate::framework::Framework;
use crate::package::Package;
use crate::test_script::find_test_step;
use crate::workspace;

/// A folder that has a `package.json`.
struct PackageFolder {
    root: String,
    package: Package,
}

/// Returns a project for each package that uses `framework`. A package that lies inside such a
/// project is tested as a part of it.
pub fn detect(framework: &Framework) -> Vec<Project> {
    let folders: Vec<PackageFolder> = package_folders()
        .into_iter()
        .map(|root| PackageFolder {
            package: Package::read(&root),
            root,
        })
        .collect();

    // The folders are sorted, so a package is seen before the packages inside it.
    let mut projects: Vec<Project> = Vec::new();
    for folder in &folders {
        if projects
            .iter()
            .any(|outer| is_inside(&folder.root, &outer.root))
        {
            continue;
        }
        let Some((confidence, reason)) = assess(framework, folder, &folders) else {
            continue;
        };
        let mut project = repo::project(&folder.root, "package.json", confidence, &reason);
        project
            .uses
            .extend(local_dependencies(&folder.package, &folders));
        projects.push(project);
    }
    projects
}

/// Returns the sorted folders of the packages that may have tests. A member of the workspace with a
/// `test` script is among them even in a folder such as `examples`.
fn package_folders() -> Vec<String> {
    let mut folders = repo::project_folders("package.json");
    let members = workspace::listed_roots("").into_iter();
    folders.extend(members.filter(|root| Package::read(root).script("test").is_some()));
    folders.sort();
    folders.dedup();
    folders
}

/// Says how sure we are that the package in `folder` uses `framework`, and why.
fn assess(
    framework: &Framework,
    folder: &PackageFolder,
    all_folders: &[PackageFolder],
) -> Option<(Confidence, String)> {
    if let Some(step) = find_test_step(&folder.package, framework) {
        let confidence = match step.script_name {
            "test" => Confidence::Certain,
            _ => Confidence::Likely,
        };
        return Some((
            confidence,
            format!("its `{}` script starts it", step.script_name),
        ));
    }

    // The root of a monorepo may hold a dependency or a configuration only for the packages inside.
    let has_nested_packages = all_folders
        .iter()
        .any(|other| is_inside(&other.root, &folder.root));
    if has_nested_packages {
        None
    } else if repo::has(&folder.root, framework.config_glob) {
        Some((Confidence::Likely, "it has a settings file for it".into()))
    } else if folder.package.depends_on(framework.package) {
        Some((Confidence::Guess, "it depends on it".into()))
    } else {
        None
    }
}

fn is_inside(folder: &str, outer_folder: &str) -> bool {
    folder != outer_folder && path::relative(outer_folder, folder).is_some()
}

/// Returns the folders of the repository's packages that `package` depends on, directly or not.
fn local_dependencies(package: &Package, all_folders: &[PackageFolder]) -> Vec<String> {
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
    use super::*;

    #[test]
    fn a_declared_member_with_tests_is_a_package_wherever_it_lies() {
        patchproof_sdk::testing::repository(&[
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
        let folder = |name: &str, dependency: &str| PackageFolder {
            root: name.into(),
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
