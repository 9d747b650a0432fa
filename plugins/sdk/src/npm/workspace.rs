//! Finds the packages of an npm, pnpm or Yarn workspace, and the order in which to build them.

use crate::{path, repo};

use super::package::Package;
use super::package_manager::LOCK_FILES;

/// Returns the folder in which the dependencies of the package at `package_root` are installed.
pub fn find_workspace_root(package_root: &str) -> &str {
    path::upwards(package_root)
        .find(|folder| is_workspace_root(folder))
        .unwrap_or(package_root)
}

fn is_workspace_root(folder: &str) -> bool {
    repo::has(folder, LOCK_FILES)
        || repo::has(folder, "pnpm-workspace.yaml")
        || Package::read(folder).has_workspaces()
}

/// A package that is installed from a folder of the repository.
pub(super) struct Member {
    pub root: String,
    pub package: Package,
}

/// Returns the workspace's packages, those that they link by a path, and the root's own. Each comes
/// after the packages that it depends on.
pub(super) fn members(workspace_root: &str) -> Vec<Member> {
    let mut roots = listed_roots(workspace_root);
    roots.push(workspace_root.to_owned());

    let mut members: Vec<Member> = Vec::new();
    let mut index = 0;
    while let Some(root) = roots.get(index).cloned() {
        index += 1;
        if members.iter().all(|member| member.root != root) {
            let package = Package::read(&root);
            let linked_folders = package.linked_folders();
            roots.extend(linked_folders.filter_map(|folder| path::resolve(&root, folder)));
            members.push(Member { root, package });
        }
    }
    in_dependency_order(members)
}

/// Returns the folders of the packages that the workspace at `workspace_root` lists.
pub fn listed_roots(workspace_root: &str) -> Vec<String> {
    let mut patterns = Package::read(workspace_root).workspace_patterns();
    if let Some(settings) = repo::text(workspace_root, "pnpm-workspace.yaml") {
        patterns.extend(pnpm_patterns(&settings));
    }

    let mut manifests = Vec::new();
    for pattern in &patterns {
        let folders = pattern.trim_start_matches('!').trim_start_matches("./");
        let glob = format!("{}/package.json", folders.trim_end_matches('/'));
        let matches = repo::find(workspace_root, &[&glob]);
        if pattern.starts_with('!') {
            manifests.retain(|manifest| !matches.contains(manifest));
        } else {
            manifests.extend(matches);
        }
    }
    let folders = manifests.iter().map(|manifest| path::split(manifest).0);
    folders.map(str::to_owned).collect()
}

/// Reads the list under `packages:`, whether it is written in lines or in brackets.
fn pnpm_patterns(settings: &str) -> Vec<String> {
    let mut patterns = Vec::new();
    let mut is_in_list = false;
    for line in settings.trim_start_matches('\u{feff}').lines() {
        let line = line.split('#').next().unwrap_or_default();
        if line.starts_with(char::is_alphabetic) {
            is_in_list = line.starts_with("packages:");
        }
        if is_in_list {
            let items = line
                .trim_start_matches("packages:")
                .trim()
                .trim_start_matches("- ");
            let items = items
                .split(',')
                .map(|item| item.trim_matches([' ', '[', ']', '\'', '"']));
            patterns.extend(items.filter(|item| !item.is_empty()).map(str::to_owned));
        }
    }
    patterns
}

fn in_dependency_order(mut remaining: Vec<Member>) -> Vec<Member> {
    let mut ordered = Vec::new();
    while !remaining.is_empty() {
        let is_ready = |member: &Member| !remaining.iter().any(|other| member.uses(other));
        // In a cycle no package is ready, and any order is as good as another.
        let index = remaining.iter().position(is_ready).unwrap_or_default();
        ordered.push(remaining.remove(index));
    }
    ordered
}

impl Member {
    /// Tells whether this package names `other` among its dependencies.
    pub fn uses(&self, other: &Self) -> bool {
        let name = other.package.name();
        self.root != other.root && name.is_some_and(|name| self.package.depends_on(name))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::repository;

    use super::*;

    #[test]
    fn members_come_after_what_they_use_and_excluded_folders_are_left_out() {
        let settings = "packages:\n  - 'p/*' # all\n  - \"!p/old\"\ncatalog:\n  - other/*\n";
        repository(&[
            ("pnpm-workspace.yaml", settings),
            (
                "p/app/package.json",
                r#"{"dependencies": {"core": "*", "x": "file:../../x"}}"#,
            ),
            ("p/core/package.json", r#"{"name": "core"}"#),
            ("p/old/package.json", "{}"),
            ("other/a/package.json", "{}"),
            ("x/package.json", r#"{"name": "x"}"#),
        ]);

        let roots: Vec<String> = members("").into_iter().map(|member| member.root).collect();

        assert_eq!(roots, ["p/core", "", "x", "p/app"]);
    }
}
