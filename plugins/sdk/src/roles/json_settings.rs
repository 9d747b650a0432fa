//! Splits the change to a `package.json` or `composer.json` into the settings of the tests and the
//! rest.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::test_support::is_among;
use crate::runner::{Change, Halves, Role};

const TEST_KEYS: &str = "autoload-dev ava c8 jasmine jest mocha nyc tap vitest";
/// A script is for the tests if its name has one of these words.
const TEST_SCRIPT_WORDS: &str = "jest mocha posttest pretest spec test tests unit vitest";

/// The values keep their text, because the order of the keys matters in one such as `exports`.
type Members = BTreeMap<String, Box<RawValue>>;

/// The members of a manifest that configure either the product or the tests.
#[derive(Default)]
struct Half {
    members: Members,
    scripts: Members,
}

/// Returns the role of a changed manifest. One that is missing or invalid on either side is code.
pub(super) fn role(change: &Change) -> Role {
    let (Some((old_code, old_tests)), Some((new_code, new_tests))) =
        (split(&change.base), split(&change.patched))
    else {
        return Role::Code;
    };

    if old_tests.meaning() == new_tests.meaning() {
        Role::Code
    } else if old_code.meaning() == new_code.meaning() {
        Role::Support
    } else {
        Role::Mixed(Halves {
            old_code_new_tests: join(old_code, new_tests),
            new_code_old_tests: join(new_code, old_tests),
        })
    }
}

impl Half {
    /// Returns what the half says, without its layout.
    fn meaning(&self) -> Option<Value> {
        serde_json::to_value([&self.members, &self.scripts]).ok()
    }
}

/// Returns the half for the product and the half for the tests.
fn split(contents: &Option<Vec<u8>>) -> Option<(Half, Half)> {
    let text = str::from_utf8(contents.as_deref()?).ok()?;
    let mut members: Members = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    let scripts: Members = match members.remove("scripts") {
        Some(scripts) => serde_json::from_str(scripts.get()).ok()?,
        None => Members::new(),
    };

    let mut code = Half::default();
    let mut tests = Half::default();
    (tests.members, code.members) = members
        .into_iter()
        .partition(|(key, _)| is_among(TEST_KEYS, key));
    (tests.scripts, code.scripts) = scripts.into_iter().partition(|(name, _)| {
        let mut words = name.split([':', '-', '_']);
        words.any(|word| is_among(TEST_SCRIPT_WORDS, word))
    });
    Some((code, tests))
}

fn join(mut code: Half, tests: Half) -> Vec<u8> {
    code.members.extend(tests.members);
    code.scripts.extend(tests.scripts);
    if !code.scripts.is_empty()
        && let Ok(scripts) = to_raw_value(&code.scripts)
    {
        code.members.insert("scripts".into(), scripts);
    }
    serde_json::to_vec_pretty(&code.members).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use crate::roles::shared_settings::tests::describe;

    #[test]
    fn a_value_keeps_the_order_of_its_keys() {
        let base = r#"{"exports": {"node": 1, "default": 1}}"#;
        let patched = r#"{"exports": {"node": 2, "default": 1}, "mocha": 1}"#;

        assert_eq!(
            describe("package.json", base, patched),
            r#"{"exports":{"node":1,"default":1},"mocha":1}|{"exports":{"node":2,"default":1}}"#
        );
    }
}
