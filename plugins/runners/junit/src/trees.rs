//! Says which edits to a build file need a new set-up. Both build tools write their output into the
//! tree, where nothing of an earlier run is left, so every test run builds from scratch.

use patchproof_sdk::manifest;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};

/// These elements of a `pom.xml` decide what Maven downloads.
const POM_ELEMENTS: &[&str] = &[
    "parent",
    "properties",
    "dependency",
    "plugin",
    "extension",
    "repository",
    "pluginRepository",
];

pub struct JavaTrees;

impl Guest for JavaTrees {
    fn describe_setup(_: Project) -> SetupDetails {
        SetupDetails {
            caches: vec!["gradle".into()],
            ..SetupDetails::default()
        }
    }

    fn build(_: Project) -> Vec<String> {
        Vec::new()
    }

    fn read_manifests(_: Project, paths: Vec<String>) -> Vec<Option<Vec<String>>> {
        manifest::read_each(&paths, |path, text| {
            if path.ends_with("pom.xml") {
                return Some(pom_entries(text));
            }
            // A Gradle script is a program, so the order of its lines matters.
            let is_script = path.ends_with(".gradle") || path.ends_with(".kts");
            let comment_marker = if is_script { "//" } else { "#" };
            Some(vec![manifest::lines(text, comment_marker).join("\n")])
        })
    }
}

/// An invalid file needs no special answer, because Maven refuses it in every test run.
fn pom_entries(pom: &str) -> Vec<String> {
    let mut parts = pom.split("<!--");
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text += part.split_once("-->").map_or("", |(_comment, rest)| rest);
    }
    text.retain(|character| !character.is_whitespace());

    let mut entries = Vec::new();
    for name in POM_ELEMENTS {
        for rest in text.split(&format!("<{name}>")).skip(1) {
            let contents = rest.split(&format!("</{name}>")).next().unwrap_or(rest);
            entries.push(format!("{name} {contents}"));
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use super::pom_entries;

    #[test]
    fn only_what_maven_downloads_counts_in_a_pom() {
        let base = pom_entries("<version>1</version><dependency><version>4</version></dependency>");

        let same =
            "<version>2</version><dependency>\n <!-- why --><version>4</version></dependency>";

        assert_eq!(pom_entries(same), base);
        assert_ne!(
            pom_entries("<dependency><version>5</version></dependency>"),
            base
        );
    }
}
