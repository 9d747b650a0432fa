//! Gives each tree its own packages, its own autoloader and what its Composer scripts generate.

use patchproof_sdk::script::quote;
use patchproof_sdk::trees::{Generator, Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, path, repo};
use serde_json::Value;

/// Composer runs these scripts when it installs.
const INSTALL_SCRIPTS: &[&str] = &[
    "pre-autoload-dump",
    "post-autoload-dump",
    "post-install-cmd",
];
/// These keys of `composer.json` change nothing that is installed.
const DESCRIPTIVE_KEYS: &[&str] = &[
    "authors",
    "autoload-dev",
    "description",
    "funding",
    "homepage",
    "keywords",
    "license",
    "readme",
    "scripts-descriptions",
    "suggest",
    "support",
];

pub struct PhpTrees;

impl Guest for PhpTrees {
    fn describe_setup(project: Project) -> SetupDetails {
        let composer = read_composer_file(&project.root);
        let link_packages = link_commands(&project).join("\n");

        let scripts = INSTALL_SCRIPTS.iter();
        let generators = scripts
            .filter(|name| !composer["scripts"][name].is_null())
            .map(|name| Generator {
                command: format!(
                    "# composer run-script {name}\ncd {}\n{link_packages}\n\
                     composer run-script --no-interaction {name}",
                    quote(&format!("{}/{}", project.tree, project.root))
                ),
                inputs: repo::globs_in(&project.root, &["**"]),
            });
        SetupDetails {
            generators: generators.collect(),
            ..manifest::vendoring_setup()
        }
    }

    /// The autoloader may list every class with its file, and a patch can add or move one.
    fn build(project: Project) -> Vec<String> {
        if !repo::has(&project.root, "composer.json") {
            return Vec::new();
        }
        let dump = "[ ! -d vendor ] || composer dump-autoload --no-interaction --no-scripts";
        let mut commands = link_commands(&project);
        commands.push(dump.into());
        commands
    }

    fn read_manifests(project: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |path, text| {
            let mut file: Value = serde_json::from_str(text).ok()?;
            if path.ends_with(".lock") {
                manifest::keep_keys(&mut file, "", &["packages", "packages-dev"]);
            } else {
                manifest::remove_keys(&mut file, "", DESCRIPTIVE_KEYS);
                if path::split(path).0 == project.root {
                    // The project's autoloader is made for each tree. Composer notes the rules of
                    // any other package when it installs that.
                    manifest::remove_keys(&mut file, "", &["autoload"]);
                }
                manifest::keep_keys(&mut file, "/scripts", INSTALL_SCRIPTS);
            }
            Some(manifest::flatten(&file))
        })
    }
}

pub fn read_composer_file(folder: &str) -> Value {
    let text = repo::text(folder, "composer.json").unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// Returns globs for the `composer.json` of each package in the project's path repositories.
pub fn path_package_manifests(root: &str) -> Vec<String> {
    let repositories = match read_composer_file(root).get("repositories") {
        Some(Value::Array(list)) => list.clone(),
        Some(Value::Object(by_name)) => by_name.values().cloned().collect(),
        _ => Vec::new(),
    };
    repositories
        .iter()
        .filter(|repository| repository["type"] == "path")
        .filter_map(|repository| path::resolve(root, repository["url"].as_str()?))
        .map(|folders| path::join(&folders, "composer.json"))
        .collect()
}

/// Returns commands that replace each copy of a package from a path repository with a link.
fn link_commands(project: &Project) -> Vec<String> {
    let mut commands = Vec::new();
    for glob in path_package_manifests(&project.root) {
        for file in repo::find("", &[&glob]) {
            let (folder, _) = path::split(&file);
            if let Some(name) = read_composer_file(folder)["name"].as_str() {
                let copy = quote(&format!("vendor/{name}"));
                let source = quote(&path::join(&project.tree, folder));
                commands.push(format!(
                    "if [ -d {copy} ] && [ ! -L {copy} ]; then \
                     rm -r {copy}; ln -s {source} {copy}; fi"
                ));
            }
        }
    }
    commands
}
