//! Says which edits to a build file need a new set-up. Both build tools write their output into the
//! tree, where nothing of an earlier run is left, so each tree is built from scratch.

use patchproof_sdk::script::quote;
use patchproof_sdk::trees::{Guest, Project, SetupDetails};
use patchproof_sdk::{manifest, path};

use crate::compiled_classes;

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

/// This finds the sources of every module.
const FIND_SOURCES: &str = concat!(
    r"find . -type f ! -path '*/buildSrc/*' \( -name module-info.java -o ",
    r"\( -path '*/src/main/*' -o -path '*/src/test*' \) ",
    r"\( -name '*.java' -o -name '*.kt' -o -name '*.groovy' \) \)",
);
const EMPTY_EACH: &str = r#"-exec sh -c 'for file; do : >"$file"; done' sh {} +"#;

pub struct JavaTrees;

impl Guest for JavaTrees {
    fn describe_setup(_: Project) -> SetupDetails {
        SetupDetails {
            caches: vec!["gradle".into(), compiled_classes::CACHE_FOLDER.into()],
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

/// Returns a shell command that runs `line` while the project has no code but an empty class in
/// each of `test_files`. It then puts the sources back, since further set-up steps may follow.
pub fn with_empty_sources(tree: &str, test_files: &[String], line: &str) -> String {
    let mut commands = vec![
        "saved=$(mktemp)".to_owned(),
        format!(r#"{FIND_SOURCES} -print0 | tar -cf "$saved" --null -T - || exit"#),
        format!("{FIND_SOURCES} {EMPTY_EACH}"),
        // A module's declaration cannot be empty.
        format!("{FIND_SOURCES} -name module-info.java -delete"),
    ];
    for file in test_files {
        let (class, _extension) = path::split(file).1.split_once('.').unwrap_or_default();
        let source = quote(&format!("class {class} {{}}"));
        commands.push(format!("echo {source} >{}", quote(&path::join(tree, file))));
    }
    // The sources get the present time, so that no empty class counts as up to date.
    commands.push(format!(
        r#"({line}); status=$?; tar -xmf "$saved" && exit $status"#
    ));
    format!("({})", commands.join("; "))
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
    fn sources_that_may_not_compile_give_way_to_an_empty_test_class_for_one_command() {
        let tree = std::env::temp_dir().join(format!("empty-sources-{}", std::process::id()));
        let test_file = "src/test/java/CalcTest.java";
        let files = ["src/main/java/Calc.java", test_file, "pom.xml"];
        for file in files.map(|file| tree.join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "old").unwrap();
        }

        let show = "cat src/*/java/* pom.xml; exit 3";
        let line = with_empty_sources(tree.to_str().unwrap(), &[test_file.into()], show);
        let output = Command::new("sh")
            .args(["-c", &line])
            .current_dir(&tree)
            .output()
            .unwrap();

        let contents = files.map(|file| fs::read_to_string(tree.join(file)).unwrap());
        fs::remove_dir_all(tree).unwrap();
        assert_eq!(output.stdout, b"class CalcTest {}\nold");
        assert_eq!(output.status.code(), Some(3));
        assert_eq!(contents, ["old"; 3]);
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
