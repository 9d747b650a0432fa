//! Gives each tree its own modules. Go's build cache is keyed by content, so all trees share it.

use patchproof_sdk::script::quote;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, repo};

/// Go would mend versions that contradict each other during set-up, and then refuse to test them.
const CHECK_VERSIONS: &str = "! go list -m all 2>&1 | grep 'updates to go.mod needed'";

/// The cache's key for a package covers the C files in its folder, but not those that they include
/// from elsewhere. So each cgo package gets a header with a checksum of all that are under `$tree`.
const WRITE_C_CHECKSUM: &str = r#"
checksum=$(find "$tree" -type f \( -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.inc' \) \
    ! -name patchproof_checksum.h -exec cksum {} + | sort | cksum)
find "$tree" -type f -name '*.go' -exec grep -l '^import "C"' {} + | while read -r file; do
    echo "// $checksum" >"${file%/*}/patchproof_checksum.h"
done"#;

pub struct GoTrees;

impl Guest for GoTrees {
    fn describe_setup(_: Project) -> SetupDetails {
        SetupDetails {
            // Set-up fetches only the modules that the base's sources import.
            fetch: vec![
                CHECK_VERSIONS.into(),
                "[ -d vendor ] || go mod download".into(),
            ],
            caches: vec!["go".into()],
            ..manifest::vendoring_setup()
        }
    }

    fn build(project: Project) -> Vec<String> {
        if !repo::has("", "**/*.{h,hpp}") {
            return Vec::new();
        }
        vec![format!("tree={}{WRITE_C_CHECKSUM}", quote(&project.tree))]
    }

    fn read_manifests(_: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |path, text| {
            // Checksums choose no version, and `go test` checks them for itself.
            let is_checksums = path.ends_with(".sum");
            Some(if is_checksums {
                Vec::new()
            } else {
                directives(text)
            })
        })
    }
}

/// Returns the directives of a `go.mod` or `go.work` file, with each block written out in full.
fn directives(text: &str) -> Vec<String> {
    let mut directives = Vec::new();
    let mut block_keyword = None;
    for line in manifest::lines(text, "//") {
        if let Some(keyword) = line.strip_suffix('(') {
            block_keyword = Some(keyword.trim_end().to_owned());
        } else if line == ")" {
            block_keyword = None;
        } else if let Some(keyword) = &block_keyword {
            directives.push(format!("{keyword} {line}"));
        } else {
            directives.push(line);
        }
    }
    // A retraction concerns only those who depend on this module.
    directives.retain(|directive| !directive.starts_with("retract "));
    directives
}

#[cfg(test)]
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::fs;
    use std::process::Command;

    use patchproof_sdk::testing::{repository, tree_project};

    use super::*;

    #[test]
    fn a_cgo_package_changes_with_a_header_outside_it() {
        repository(&[("limit.h", "")]);
        let tree = std::env::temp_dir().join(format!("cgo-header-{}", std::process::id()));
        fs::create_dir_all(tree.join("limit")).unwrap();
        fs::write(tree.join("limit/limit.go"), "import \"C\"\n").unwrap();
        let commands = GoTrees::build(Project {
            tree: tree.display().to_string(),
            ..tree_project()
        });

        let checksums = ["1", "2", "1"].map(|header| {
            fs::write(tree.join("limit.h"), header).unwrap();
            Command::new("sh")
                .args(["-ec", &commands[0]])
                .status()
                .unwrap();
            fs::read(tree.join("limit/patchproof_checksum.h")).unwrap()
        });

        fs::remove_dir_all(tree).unwrap();
        assert_ne!(checksums[0], checksums[1]);
        assert_eq!(checksums[0], checksums[2]);
    }

    #[test]
    fn blocks_comments_and_retractions_make_no_difference() {
        let plain = directives("module m\nrequire a v1.0.0\n");

        let tidied = "module m\n\nrequire (\n\ta v1.0.0 // indirect\n)\nretract v0.1.0\n";

        assert_eq!(directives(tidied), plain);
        assert_ne!(directives("module m\nrequire a v1.1.0\n"), plain);
    }
}
