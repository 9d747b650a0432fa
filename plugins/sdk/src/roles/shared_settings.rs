//! Splits the change to a file that configures both the product and its tests.
//!
//! If the settings of the tests counted as the fix, loosening them would look like fixing a test.

use std::ops::Range;

use super::change_text::text_of;
use super::json_settings;
use crate::path;
use crate::runner::{Change, Halves, Role};

const PYTEST_SECTIONS: &[&str] = &["[tool.pytest", "[tool:pytest"];
/// What is shipped is built with neither of these profiles.
const CARGO_SECTIONS: &[&str] = &["[[test]]", "[profile.test", "[profile.dev"];
const MAVEN_PROPERTIES: &[&str] = &["<argLine>", "<enableAssertions>", "<surefire."];
const GRADLE_BLOCKS: &[&str] = &[
    "test{",
    "tasks.test{",
    "tasks.named('test'",
    "tasks.named(\"test\"",
    "tasks.named<Test>",
    "tasks.withType(Test)",
    "tasks.withType<Test>",
];

/// Returns where a file configures tests. The ranges are in order and do not overlap.
type FindSettings = fn(&str) -> Vec<Range<usize>>;

/// Where in a file the settings of the tests may stand.
#[derive(PartialEq)]
enum Placement {
    Anywhere,
    Nested,
}

/// One version of a file, divided by what each part configures.
struct Parts<'a> {
    /// This is the text before, between and after the `settings`.
    product: Vec<&'a str>,
    settings: Vec<&'a str>,
}

/// Returns the role of a changed file, which is `Code` unless it holds changed settings of tests.
pub(super) fn role(change: &Change) -> Role {
    let (_, file_name) = path::split(&change.path);
    let (find_settings, placement): (FindSettings, _) = match file_name {
        "package.json" | "composer.json" => return json_settings::role(change),
        "pyproject.toml" | "setup.cfg" => {
            (|text| sections(text, PYTEST_SECTIONS), Placement::Anywhere)
        }
        "Cargo.toml" => (|text| sections(text, CARGO_SECTIONS), Placement::Anywhere),
        "pom.xml" => (surefire_settings, Placement::Nested),
        "build.gradle" | "build.gradle.kts" => {
            (|text| blocks(text, GRADLE_BLOCKS), Placement::Nested)
        }
        _ if file_name.starts_with("vite.config.") => {
            (|text| blocks(text, &["test:{"]), Placement::Nested)
        }
        _ => return Role::Code,
    };

    let base = text_of(&change.base);
    let patched = text_of(&change.patched);
    let old = Parts::new(&base, find_settings);
    let new = Parts::new(&patched, find_settings);

    if has_same_words(&old.settings, &new.settings) {
        return Role::Code;
    }
    // Nested settings that only one version has would have no place in the other.
    let can_swap = placement == Placement::Anywhere || old.settings.len() == new.settings.len();
    if has_same_words(&old.product, &new.product) || !can_swap {
        return Role::Support;
    }
    Role::Mixed(Halves {
        old_code_new_tests: old.with_settings_of(&new).into(),
        new_code_old_tests: new.with_settings_of(&old).into(),
    })
}

impl<'a> Parts<'a> {
    fn new(text: &'a str, find_settings: FindSettings) -> Self {
        let mut product = Vec::new();
        let mut settings = Vec::new();
        let mut position = 0;
        for range in find_settings(text) {
            product.push(&text[position..range.start]);
            position = range.end;
            settings.push(&text[range]);
        }
        product.push(&text[position..]);
        Self { product, settings }
    }

    /// Puts each setting of `other` in the place of one of these, and any others at the end.
    fn with_settings_of(&self, other: &Self) -> String {
        let mut text = String::new();
        for index in 0..self.product.len().max(other.settings.len()) {
            text += self.product.get(index).unwrap_or(&"");
            if let Some(setting) = other.settings.get(index) {
                text += &format!("\n{setting}\n");
            }
        }
        text
    }
}

fn has_same_words(left: &[&str], right: &[&str]) -> bool {
    let left_words = left.iter().flat_map(|part| part.split_whitespace());
    left_words.eq(right.iter().flat_map(|part| part.split_whitespace()))
}

fn lines_with_starts(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    })
}

/// Finds the sections of a TOML or INI file whose headers start with one of `headers`.
fn sections(text: &str, headers: &[&str]) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut open_start = None;
    for (start, line) in lines_with_starts(text).filter(|(_, line)| line.starts_with('[')) {
        ranges.extend(open_start.map(|open_start| open_start..start));
        let is_for_tests = headers.iter().any(|header| line.starts_with(header));
        open_start = is_for_tests.then_some(start);
    }
    ranges.extend(open_start.map(|open_start| open_start..text.len()));
    ranges
}

/// Finds the blocks in braces that start with one of `openings`, which are written without spaces.
fn blocks(text: &str, openings: &[&str]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    let mut previous = ' ';
    for (start, character) in text.char_indices() {
        let is_word_start = previous.is_whitespace() || "{,".contains(previous);
        previous = character;
        let is_past_last_block = ranges.last().is_none_or(|last| last.end <= start);
        if is_word_start && is_past_last_block && !character.is_whitespace() {
            let rest = &text[start..];
            if openings.iter().any(|opening| opens_with(rest, opening)) {
                ranges.extend(block_length(rest).map(|length| start..start + length));
            }
        }
    }
    ranges
}

fn opens_with(text: &str, opening: &str) -> bool {
    let characters = text.chars().filter(|character| !character.is_whitespace());
    characters.take(opening.len()).eq(opening.chars())
}

/// Returns the length of `text` up to and including the brace that closes its first one.
fn block_length(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (offset, brace) in text.match_indices(['{', '}']) {
        depth += if brace == "{" { 1 } else { -1 };
        if depth == 0 {
            return Some(offset + 1);
        }
    }
    None
}

/// Finds the Surefire plugin's element, and the properties that the plugin reads.
fn surefire_settings(pom: &str) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (start, _) in pom.match_indices('<') {
        if ranges.last().is_some_and(|last| start < last.end) {
            continue;
        }
        let rest = &pom[start..];
        let mut properties = MAVEN_PROPERTIES.iter();
        let is_property = properties.any(|property| rest.starts_with(property));
        if (is_property || rest.starts_with("<plugin>"))
            && let Some(element) = first_element(rest)
            && (is_property || element.contains("maven-surefire-plugin"))
        {
            ranges.push(start..start + element.len());
        }
    }
    ranges
}

/// Returns the XML element at the start of `text`, which must have no attributes.
fn first_element(text: &str) -> Option<&str> {
    let (name, _) = text.strip_prefix('<')?.split_once('>')?;
    let end_tag = format!("</{name}>");
    Some(&text[..text.find(&end_tag)? + end_tag.len()])
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    /// Returns the name of an edit's role, or else its two halves without white space.
    pub fn describe(file: &str, base: &str, patched: &str) -> String {
        let change = Change {
            path: file.into(),
            base: Some(base.into()),
            patched: Some(patched.into()),
        };
        match role(&change) {
            Role::Code => "code".into(),
            Role::Support | Role::Tests => "support".into(),
            Role::Mixed(halves) => {
                let bytes = [halves.old_code_new_tests, halves.new_code_old_tests].join(&b'|');
                without_space(&String::from_utf8_lossy(&bytes))
            }
        }
    }

    fn without_space(text: &str) -> String {
        text.split_whitespace().collect()
    }

    #[test]
    fn the_settings_of_the_tests_are_split_from_those_of_the_product() {
        for (file, template) in [
            (
                "pyproject.toml",
                "[tool.pytest]\nx = TESTS\n[project]\ny = CODE",
            ),
            ("setup.cfg", "[options]\ny = CODE\n[tool:pytest]\nx = TESTS"),
            ("Cargo.toml", "[lib]\ny = CODE\n[profile.test]\nx = TESTS"),
            (
                "vite.config.ts",
                "f({ latest: { y: CODE }, test: { a: {}, x: TESTS } })",
            ),
            ("build.gradle", "test {\n  x = TESTS\n}\nversion = CODE"),
            (
                "build.gradle.kts",
                "y = CODE\ntasks.withType<Test> { x = TESTS }",
            ),
            ("pom.xml", "<y>CODE</y><argLine>TESTS</argLine>"),
            (
                "pom.xml",
                "<plugin>CODE</plugin><plugin>maven-surefire-plugin TESTS</plugin>",
            ),
            ("package.json", r#"{"jest": {"x": TESTS}, "main": CODE}"#),
            (
                "package.json",
                r#"{"scripts": {"build": CODE, "test:unit": TESTS}}"#,
            ),
            (
                "composer.json",
                r#"{"autoload": CODE, "autoload-dev": TESTS}"#,
            ),
        ] {
            let version = |code, tests| template.replace("CODE", code).replace("TESTS", tests);
            let role_of = |code, tests| describe(file, &version("1", "1"), &version(code, tests));
            let halves = format!("{}|{}", version("1", "2"), version("2", "1"));

            assert_eq!(role_of("2", "1"), "code", "{template}");
            assert_eq!(role_of("1", "2"), "support", "{template}");
            assert_eq!(role_of("2", "2"), without_space(&halves), "{template}");
        }
    }

    #[test]
    fn added_settings_are_never_part_of_the_fix() {
        assert_eq!(
            describe(
                "Cargo.toml",
                "[lib]\na = 1",
                "[[test]]\nb = 1\n[lib]\na = 2"
            ),
            "[lib]a=1[[test]]b=1|[lib]a=2"
        );
        assert_eq!(
            describe(
                "vite.config.js",
                "f({ a: 1 })",
                "f({ a: 1, test: { b: 1 } })"
            ),
            "support"
        );
    }
}
