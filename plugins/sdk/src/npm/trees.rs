//! Gives each tree its own packages, what their install scripts generate, and the builds of the
//! sibling packages that its tests import.

use crate::script::{quote, quote_all};
use crate::trees::{Generator, Guest, Project, SetupDetails};
use crate::{manifest, path, repo};
use serde_json::Value;

use super::package_manager::run_script_command;
use super::setup::EXPORT_INSTALL_VARIABLES;
use super::workspace::{Member, find_workspace_root, members};

/// Package managers run these scripts of the project's own packages when they install.
const INSTALL_SCRIPTS: &[&str] = &[
    "preinstall",
    "install",
    "postinstall",
    "prepublish",
    "prepare",
];
/// These keys of `package.json` decide what is installed. The others are read when the code runs.
const INSTALL_KEYS: &[&str] = &[
    "bin",
    "bundleDependencies",
    "dependencies",
    "dependenciesMeta",
    "devDependencies",
    "devEngines",
    "installConfig",
    "name",
    "optionalDependencies",
    "overrides",
    "packageManager",
    "peerDependencies",
    "peerDependenciesMeta",
    "pnpm",
    "resolutions",
    "scripts",
    "workspaces",
];
const REFRESH_SCRIPT: &str = include_str!("helpers/refresh_copies.cjs");
const ADDON_SOURCES: &str = "**/*.{gyp,gypi,c,cc,cpp,h,hpp}";

/// Answers the calls about trees for a runner that sets up with [`prepare`](super::prepare). Pass it
/// to [`export_trees!`](crate::export_trees).
pub struct Trees;

impl Guest for Trees {
    fn describe_setup(project: Project) -> SetupDetails {
        let members = members(find_workspace_root(&project.root));
        let mut generators = Vec::new();
        for member in &members {
            generators.extend(generators_of(&project, member, &members));
        }
        SetupDetails {
            generators,
            ..SetupDetails::default()
        }
    }

    /// A failed build is left for the tests to show, since they may not import its output at all.
    fn build(project: Project) -> Vec<String> {
        let members = members(find_workspace_root(&project.root));
        let mut commands = Vec::new();
        for member in imported_members(&project.root, &members) {
            if member.package.script("build").is_some()
                && let Some(entry_point) = untracked_entry_point(member)
            {
                let folder = absolute_folder(&project, member);
                let file = quote(entry_point);
                let run = run_script_command(&member.root);
                commands.extend(refresh_command(&project, member, &members));
                commands.push(format!(
                    "cd {folder} && {{ [ -e {file} ] || [ -e {file}.js ] || {run} build; }} \
                     || true"
                ));
            }
        }
        let mut refreshes = members
            .iter()
            .filter_map(|member| refresh_command(&project, member, &members));
        commands.extend(refreshes.next());
        commands
    }

    fn read_manifests(project: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        let members = members(find_workspace_root(&project.root));
        let project_folders = repo::project_folders("package.json");

        manifest::read_each(&paths, |file, text| {
            let (folder, name) = path::split(file);
            let is_member = members.iter().any(|member| member.root == folder);
            let is_project = project_folders.iter().any(|root| root == folder);
            match name {
                // This is a fixture or a sample, which nothing installs.
                "package.json" if !is_member && !is_project => Some(Vec::new()),
                "package.json" => package_entries(text, is_used_by_version(folder, &members)),
                "package-lock.json" | "npm-shrinkwrap.json" => lock_entries(text),
                _ => None,
            }
        })
    }
}

/// Returns a command that updates every installed copy of a member, if `user` may need one.
fn refresh_command(project: &Project, user: &Member, members: &[Member]) -> Option<String> {
    if !user.package.may_use_copies() {
        return None;
    }
    let packages = members
        .iter()
        .filter(|member| repo::has(&member.root, "package.json"));
    let folders = quote_all(packages.map(|member| path::join(&project.tree, &member.root)));
    let script = quote(REFRESH_SCRIPT);
    let root = quote(&project.tree);
    Some(format!(
        "# copy the repository's packages into node_modules\nnode -e {script} {root} {folders}"
    ))
}

fn generators_of(project: &Project, member: &Member, members: &[Member]) -> Vec<Generator> {
    let folder = absolute_folder(project, member);
    let refresh = refresh_command(project, member, members).unwrap_or_default();
    let generator = |command: &str, inputs| Generator {
        // The first line is the one that users see if the command fails.
        command: format!(
            "# {command}\n{refresh}\ncd {folder} && {EXPORT_INSTALL_VARIABLES} && {command}"
        ),
        inputs,
    };

    let mut generators = Vec::new();
    // npm compiles an addon by itself if no script does.
    if member.package.script("install").is_none() && repo::has(&member.root, "binding.gyp") {
        let inputs = repo::globs_in(&member.root, &[ADDON_SOURCES]);
        generators.push(generator("npm exec --call 'node-gyp rebuild'", inputs));
    }
    for name in INSTALL_SCRIPTS {
        if member.package.script(name).is_some() {
            let run = run_script_command(&member.root);
            generators.push(generator(&format!("{run} {name}"), vec!["**".into()]));
        }
    }
    generators
}

fn absolute_folder(project: &Project, member: &Member) -> String {
    quote(&path::join(&project.tree, &member.root))
}

/// Returns the members that the packages in the project's folder import, directly or not.
fn imported_members<'a>(project_root: &str, members: &'a [Member]) -> Vec<&'a Member> {
    let is_in_project =
        |member: &Member| path::upwards(&member.root).any(|folder| folder == project_root);

    // Going backwards meets each package after all those that use it.
    let mut imported: Vec<&Member> = Vec::new();
    for member in members.iter().rev() {
        let tested = members.iter().filter(|other| is_in_project(other));
        if tested
            .chain(imported.iter().copied())
            .any(|user| user.uses(member))
        {
            imported.push(member);
        }
    }
    imported.reverse();
    imported
}

/// Returns a file that the package offers to its users and that only a build makes.
fn untracked_entry_point(member: &Member) -> Option<&str> {
    member
        .package
        .entry_points()
        .into_iter()
        .find(|entry_point| {
            let Some(file) = path::resolve(&member.root, entry_point) else {
                return false;
            };
            let (folder, name) = path::split(&file);
            repo::find(folder, &[name, &format!("{name}.*"), &format!("{name}/**")]).is_empty()
        })
}

/// Tells whether another member asks for a range of this package's versions. Outside that range it
/// would get a release from the registry, in place of the folder.
fn is_used_by_version(folder: &str, members: &[Member]) -> bool {
    let member = members.iter().find(|member| member.root == folder);
    let Some(name) = member.and_then(|member| member.package.name()) else {
        return false;
    };
    let mut ranges = members
        .iter()
        .filter_map(|other| other.package.range_of(name));
    ranges.any(|range| range != "*" && !range.contains(':'))
}

fn package_entries(text: &str, does_version_count: bool) -> Option<Vec<String>> {
    let mut package: Value = serde_json::from_str(text).ok().filter(Value::is_object)?;
    let version = format!("version = {}", package["version"]);
    manifest::keep_keys(&mut package, "", INSTALL_KEYS);
    manifest::keep_keys(&mut package, "/scripts", INSTALL_SCRIPTS);

    let mut entries = manifest::flatten(&package);
    entries.extend(does_version_count.then_some(version));
    Some(entries)
}

/// Leaves out what npm copies into its lock file from the project's own `package.json` files.
fn lock_entries(text: &str) -> Option<Vec<String>> {
    let mut lock: Value = serde_json::from_str(text).ok()?;
    manifest::keep_keys(&mut lock, "", &["packages", "dependencies"]);
    if let Some(Value::Object(packages)) = lock.get_mut("packages") {
        packages.retain(|folder, _| folder.contains("node_modules/"));
    }
    remove_needless_addresses(&mut lock);
    Some(manifest::flatten(&lock))
}

/// A checksum fixes a package's contents, so it does not matter which mirror or protocol serves it.
fn remove_needless_addresses(value: &mut Value) {
    let Value::Object(fields) = value else {
        return;
    };
    if fields.get("integrity").is_some_and(Value::is_string) {
        fields.remove("resolved");
    }
    fields.values_mut().for_each(remove_needless_addresses);
}

#[cfg(test)]
mod tests {
    use crate::testing::{repository, tree_project};

    use super::*;

    fn entries(path: &str, text: &str) -> Option<Vec<String>> {
        repository(&[(path, text)]);
        Trees::read_manifests(tree_project(), vec![path.into()]).remove(0)
    }

    #[test]
    fn only_what_is_installed_counts_in_a_package() {
        let base = entries("package.json", r#"{"dependencies": {"a": "1"}}"#);
        let same = r#"{"version": "2.0.0", "exports": "./a.js", "scripts": {"lint": "x"},
                       "dependencies": {"a": "1"}}"#;
        let with_script = r#"{"scripts": {"postinstall": "x"}, "dependencies": {"a": "1"}}"#;

        assert_eq!(entries("package.json", same), base);
        assert_ne!(entries("package.json", with_script), base);
        assert_ne!(
            entries("package.json", r#"{"dependencies": {"a": "2"}}"#),
            base
        );
        assert_eq!(entries("package.json", "{,}"), None);
        assert_eq!(entries("test/fixtures/a/package.json", "{,}"), Some(vec![]));
    }

    #[test]
    fn a_lock_file_may_change_the_version_of_the_project() {
        let lock = |project: u8, dependency: u8| {
            let text = format!(
                r#"{{"version": "{project}", "packages": {{"": {{"version": "{project}"}},
                    "node_modules/a": {{"version": "{dependency}"}}}}}}"#
            );
            entries("package-lock.json", &text)
        };

        assert_eq!(lock(1, 1), lock(2, 1));
        assert_ne!(lock(1, 1), lock(1, 2));
    }

    #[test]
    fn the_address_of_a_locked_package_counts_only_without_a_checksum() {
        let lock = |fields: &str| {
            let text = format!(r#"{{"dependencies": {{"a": {{"version": "1", {fields}}}}}}}"#);
            entries("package-lock.json", &text)
        };
        let base = lock(r#""resolved": "http://a", "integrity": "x""#);

        assert_eq!(lock(r#""resolved": "https://a", "integrity": "x""#), base);
        assert_ne!(lock(r#""resolved": "http://a", "integrity": "y""#), base);
        assert_ne!(lock(r#""resolved": "a""#), lock(r#""resolved": "b""#));
    }

    #[test]
    fn only_the_imported_siblings_that_need_a_build_get_one_and_in_order() {
        let package = |name: &str, main: &str, uses: &str| {
            format!(
                r#"{{"name": "{name}", "main": "{main}", "scripts": {{"build": "x"}},
                    "dependencies": {{"{uses}": "*"}}}}"#
            )
        };
        repository(&[
            ("package.json", r#"{"workspaces": ["*"]}"#),
            ("app/package.json", &package("app", "dist/a.js", "b")),
            ("b/package.json", &package("b", "dist/b.js", "c")),
            ("c/package.json", &package("c", "./index", "d")),
            ("c/index.js", ""),
            ("d/package.json", &package("d", "dist/d.js", "none")),
            ("unused/package.json", &package("unused", "dist/u.js", "d")),
        ]);
        let project = Project {
            root: "app".into(),
            ..tree_project()
        };

        let commands = Trees::build(project);

        let folders: Vec<_> = commands
            .iter()
            .filter_map(|line| line.split('\'').nth(1))
            .collect();
        assert_eq!(folders, ["/tree/d", "/tree/b"]);
    }
}
