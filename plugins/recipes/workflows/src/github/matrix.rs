//! Lists the entries of a job's matrix.

use super::value::Value;

/// GitHub refuses a larger matrix.
const MAX_ENTRIES: usize = 256;
/// Before its exclusions, a matrix may be larger than that.
const MAX_COMBINATIONS: usize = 2048;

type Entry = Vec<(String, Value)>;

/// Returns each entry as a map. A job without a matrix has one empty entry.
pub fn entries(matrix: &Value) -> Vec<Value> {
    if let Value::Text(_) = matrix {
        return vec![Value::Unknown];
    }
    let is_axis = |(key, _): &&(String, Value)| key != "include" && key != "exclude";
    let axes: Vec<&(String, Value)> = matrix.entries().iter().filter(is_axis).collect();

    let mut combinations = combinations(&axes);
    let exclusions = matrix.get("exclude").items();
    combinations.retain(|entry| {
        let entry = Value::Map(entry.clone());
        !exclusions
            .iter()
            .any(|exclusion| matches(&entry, exclusion))
    });
    combinations.truncate(MAX_ENTRIES);

    let mut added = Vec::new();
    for inclusion in matrix.get("include").items().iter().take(MAX_ENTRIES) {
        let (on_axes, extras): (Entry, Entry) = (inclusion.entries().iter().cloned())
            .partition(|(key, _)| axes.iter().any(|(axis, _)| axis == key));
        let on_axes = Value::Map(on_axes);
        let mut has_extended = false;
        for entry in &mut combinations {
            if matches(&Value::Map(entry.clone()), &on_axes) {
                entry.retain(|(key, _)| extras.iter().all(|(extra, _)| extra != key));
                entry.extend(extras.clone());
                has_extended = true;
            }
        }
        if !has_extended {
            added.push(inclusion.entries().to_vec());
        }
    }

    combinations.extend(added);
    if combinations.is_empty() {
        combinations.push(Entry::new());
    }
    combinations.into_iter().map(Value::Map).collect()
}

fn combinations(axes: &[&(String, Value)]) -> Vec<Entry> {
    if axes.is_empty() {
        return Vec::new();
    }
    let mut entries = vec![Entry::new()];
    for (key, values) in axes {
        let values = match values {
            Value::List(values) => values.as_slice(),
            _ => &[Value::Unknown],
        };
        let extended = entries.iter().flat_map(|entry| {
            let extend =
                |value: &Value| [entry.clone(), vec![(key.clone(), value.clone())]].concat();
            values.iter().map(extend)
        });
        entries = extended.take(MAX_COMBINATIONS).collect();
    }
    entries
}

/// Tells whether `value` has everything that `pattern` names.
fn matches(value: &Value, pattern: &Value) -> bool {
    match pattern {
        Value::Map(entries) => entries
            .iter()
            .all(|(key, part)| matches(value.get(key), part)),
        _ => value.all_text() == pattern.all_text(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inclusions_extend_the_entries_that_they_fit_and_are_otherwise_new_entries() {
        for (matrix, expected) in [
            (
                "{a: [1, 2], b: [x, y], exclude: [{a: 2, b: x}]}",
                "1 x,1 y,2 y",
            ),
            (
                "{a: [1, 2], include: [{c: p}, {a: 2, c: q}, {a: 3}]}",
                "1 p,2 q,3",
            ),
            ("{include: [{a: 1}, {a: 2}]}", "1,2"),
            ("{a: [{n: 1, m: 2}, {n: 3}], exclude: [{a: {n: 1}}]}", "3"),
        ] {
            let entries = entries(&Value::parse(matrix).unwrap());
            let texts: Vec<String> = entries.iter().map(Value::all_text).collect();
            assert_eq!(texts.join(","), expected);
        }
    }
}
