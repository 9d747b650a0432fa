//! Tells a patch's tests from its code.

use patchproof_sdk::runner::{Change, Project, Split};
use patchproof_sdk::{outline, path, roles};

const OUTLINE: &str = r#"
    (call_expression function: (_) @_call arguments: (arguments . [(string) (template_string)] @name)
        (#match? @_call "^(describe|context|suite)(\\.(only|skip|concurrent))?$")) @group
    (call_expression function: (_) @_call arguments: (arguments . [(string) (template_string)] @name)
        (#match? @_call "^(it|test|specify)(\\.(only|skip|concurrent))?$")) @test
    (expression_statement (call_expression)) @wrapper"#;
const TEST_SETTINGS: [&str; 5] = [
    "jest.config.",
    "jest.setup.",
    "vitest.",
    ".mocharc",
    "setupTests.",
];

pub fn classify(project: &Project, changes: &[Change]) -> Vec<Split> {
    let split = |change: &Change| {
        let name = path::split(&change.path).1;
        let language = match name.rsplit('.').next() {
            Some("ts" | "mts" | "cts") => Some("typescript"),
            Some("tsx") => Some("tsx"),
            Some("js" | "mjs" | "cjs" | "jsx") => Some("javascript"),
            _ => None,
        };
        let calls_tests = [&change.base, &change.patched]
            .into_iter()
            .flatten()
            .any(|bytes| {
                let source = String::from_utf8_lossy(bytes);
                source.lines().any(|line| {
                    ["describe", "it(", "it.", "test(", "test."]
                        .iter()
                        .any(|call| line.trim_start().starts_with(call))
                })
            });
        let named_as_tests = [".test.", ".spec.", "_test.", "-test."]
            .iter()
            .any(|mark| name.contains(mark))
            || name.starts_with("test.");
        let is_tests = language.is_some()
            && (named_as_tests
                || calls_tests && roles::in_test_folder(&project.root, &change.path));
        let is_support =
            name.ends_with(".snap") || TEST_SETTINGS.iter().any(|start| name.starts_with(start));
        let find =
            |source: &str| outline::tests(language.unwrap_or_default(), source, OUTLINE, " > ");
        roles::split(
            change,
            roles::role(&project.root, &change.path, is_tests, is_support),
            find,
        )
    };
    changes.iter().map(split).collect()
}
