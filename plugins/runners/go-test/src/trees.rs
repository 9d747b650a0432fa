//! Gives each tree its own modules. Go's build cache is keyed by content, so all trees share it.

use patchproof_sdk::manifest;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};

/// Go would mend versions that contradict each other during set-up, and then refuse to test them.
const CHECK_VERSIONS: &str = "! go list -m all 2>&1 | grep 'updates to go.mod needed'";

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

    fn build(_: Project) -> Vec<String> {
        Vec::new()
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
mod tests {
    use super::directives;

    #[test]
    fn blocks_comments_and_retractions_make_no_difference() {
        let plain = directives("module m\nrequire a v1.0.0\n");

        let tidied = "module m\n\nrequire (\n\ta v1.0.0 // indirect\n)\nretract v0.1.0\n";

        assert_eq!(directives(tidied), plain);
        assert_ne!(directives("module m\nrequire a v1.1.0\n"), plain);
    }
}
