//! Helps unit tests to check the stored formats against the files that earlier releases wrote.

use std::fs;
use std::path::Path;

use serde_json::Value;

/// Reads every file called `name` among the runs that earlier releases stored.
pub fn read(name: &str) -> Vec<String> {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released");
    let runs = ["v1", "v2"]
        .into_iter()
        .flat_map(|version| fs::read_dir(released.join(version).join("server-home/runs")).unwrap());
    let samples: Vec<String> = runs
        .filter_map(|run| fs::read_to_string(run.unwrap().path().join(name)).ok())
        .collect();
    assert!(!samples.is_empty(), "no released run has {name}");
    samples
}

/// Asserts that `written` has every field of `released`, at any depth, with the same value. It may
/// have more fields, since a format may grow. `path` names the value in a failure's message.
pub fn assert_nothing_lost(released: &Value, written: &Value, path: &str) {
    match released {
        Value::Object(fields) => {
            for (name, field) in fields {
                let path = format!("{path}.{name}");
                let written_field = written
                    .get(name)
                    .unwrap_or_else(|| panic!("{path} is lost"));
                assert_nothing_lost(field, written_field, &path);
            }
        }
        Value::Array(items) if written.as_array().is_some_and(|it| it.len() == items.len()) => {
            for (index, item) in items.iter().enumerate() {
                assert_nothing_lost(item, &written[index], &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(written, released, "{path}"),
    }
}
