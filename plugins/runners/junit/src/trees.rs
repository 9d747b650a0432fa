//! Says which edits to a build file need a new set-up. Both build tools write their output into the
//! tree, where nothing of an earlier run is left, so every test run builds from scratch.

use patchproof_sdk::script::quote;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, path};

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

/// This empties the sources of every module. A module's declaration cannot be empty.
const EMPTY_SOURCES: &str = concat!(
    r"find . -name module-info.java -delete; find . -type f ! -path '*/buildSrc/*' ",
    r"\( -path '*/src/main/*' -o -path '*/src/test*' \) ",
    r"\( -name '*.java' -o -name '*.kt' -o -name '*.groovy' \) ",
    r#"-exec sh -c 'for file; do : >"$file"; done' sh {} +"#,
);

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

/// Returns a command that leaves no code in the project but an empty class in each of `test_files`.
/// The host puts the files back after set-up.
pub fn empty_sources_command(tree: &str, test_files: &[String]) -> String {
    let mut commands = vec![EMPTY_SOURCES.to_owned()];
    for file in test_files {
        let (class, _extension) = path::split(file).1.split_once('.').unwrap_or_default();
        let source = quote(&format!("class {class} {{}}"));
        commands.push(format!("echo {source} >{}", quote(&path::join(tree, file))));
    }
    commands.join("; ")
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
#[allow(clippy::disallowed_methods, reason = "a test runs the line in a shell")]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn sources_that_may_not_compile_give_way_to_an_empty_test_class() {
        let tree = std::env::temp_dir().join(format!("empty-sources-{}", std::process::id()));
        let test_file = "src/test/java/CalcTest.java";
        let files = ["src/main/java/Calc.java", test_file, "pom.xml"];
        for file in files.map(|file| tree.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "old").unwrap();
        }

        let line = empty_sources_command(tree.to_str().unwrap(), &[test_file.into()]);
        Command::new("sh")
            .args(["-c", &line])
            .current_dir(&tree)
            .status()
            .unwrap();

        let contents = files.map(|file| fs::read_to_string(tree.join(file)).unwrap());
        fs::remove_dir_all(tree).unwrap();
        assert_eq!(contents, ["", "class CalcTest {}\n", "old"]);
    }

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
