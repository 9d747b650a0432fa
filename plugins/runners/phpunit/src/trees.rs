//! Gives each tree its own packages, its own autoloader and what its Composer scripts generate.

use patchproof_sdk::script::quote;
use patchproof_sdk::trees::{Generator, Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, repo};
use serde_json::Value;

/// Composer runs these scripts when it installs.
const INSTALL_SCRIPTS: &[&str] = &[
    "pre-autoload-dump",
    "post-autoload-dump",
    "post-install-cmd",
];
/// These keys of `composer.json` change nothing that is installed. The autoloader is made for each
/// tree.
const DESCRIPTIVE_KEYS: &[&str] = &[
    "authors",
    "autoload",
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
        let text = repo::text(&project.root, "composer.json").unwrap_or_default();
        let composer: Value = serde_json::from_str(&text).unwrap_or_default();

        let scripts = INSTALL_SCRIPTS.iter();
        let generators = scripts
            .filter(|name| !composer["scripts"][name].is_null())
            .map(|name| Generator {
                command: format!(
                    "cd {} && composer run-script --no-interaction {name}",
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
        vec!["[ ! -d vendor ] || composer dump-autoload --no-interaction --no-scripts".into()]
    }

    fn read_manifests(_: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |path, text| {
            let mut file: Value = serde_json::from_str(text).ok()?;
            if path.ends_with(".lock") {
                manifest::keep_keys(&mut file, "", &["packages", "packages-dev"]);
            } else {
                manifest::remove_keys(&mut file, "", DESCRIPTIVE_KEYS);
                manifest::keep_keys(&mut file, "/scripts", INSTALL_SCRIPTS);
            }
            Some(manifest::flatten(&file))
        })
    }
}
