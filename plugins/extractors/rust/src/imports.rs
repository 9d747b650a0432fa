//! Turns a Rust `use` tree into the paths that it may refer to.

const DELIMITERS: [char; 3] = ['{', '}', ','];
const PATH_KEYWORDS: &[&str] = &["crate", "self", "super"];
const STANDARD_CRATES: &[&str] = &["std", "core", "alloc"];

/// Returns the candidate paths, without extensions, for a tree such as `crate::{a::B, c}`.
pub fn import_paths(use_tree: &str) -> Vec<String> {
    let mut paths: Vec<String> = flatten_use_tree(use_tree)
        .iter()
        .flat_map(|use_path| module_paths(use_path))
        .collect();
    paths.dedup();

    // A module is either `name/mod.rs` or `name.rs`.
    paths
        .into_iter()
        .flat_map(|path| [format!("{path}/mod"), path])
        .collect()
}

/// Expands the braces and drops the aliases, so `a::{b, c as d}` gives `a::b` and `a::c`.
fn flatten_use_tree(use_tree: &str) -> Vec<String> {
    let mut use_paths = Vec::new();
    let mut prefix = String::new();
    let mut outer_prefixes = Vec::new();

    for piece in use_tree.split_inclusive(DELIMITERS) {
        let mut words = piece.trim_end_matches(DELIMITERS).split_whitespace();
        let suffix = words.next().unwrap_or_default();

        if piece.ends_with('{') {
            outer_prefixes.push(prefix.clone());
            prefix += suffix;
            continue;
        }
        if !suffix.is_empty() {
            use_paths.push(format!("{prefix}{suffix}"));
        }
        if piece.ends_with('}') {
            prefix = outer_prefixes.pop().unwrap_or_default();
        }
    }
    use_paths
}

/// Returns the modules that may hold the item at `use_path`, with `/` between their parts.
fn module_paths(use_path: &str) -> Vec<String> {
    // Only the leading parts that are in lower case can be modules.
    let parts: Vec<&str> = use_path
        .split("::")
        .take_while(|part| part.starts_with(char::is_lowercase))
        .filter(|part| !PATH_KEYWORDS.contains(part))
        .collect();
    let Some((last_part, parent_parts)) = parts.split_last() else {
        return Vec::new();
    };
    if STANDARD_CRATES.contains(&parts[0]) {
        return Vec::new();
    }

    let mut paths = Vec::new();
    // If nothing follows the last part, it may be a function in its parent module.
    let may_be_function = use_path.rsplit("::").next() == Some(last_part);
    if may_be_function && !parent_parts.is_empty() {
        paths.push(parent_parts.join("/"));
    }
    paths.push(parts.join("/"));
    paths
}

#[cfg(test)]
mod tests {
    use super::import_paths;

    #[test]
    fn use_trees_become_paths() {
        assert_eq!(
            import_paths("crate::{a::{B, C}, d::e as f, G}"),
            ["a/mod", "a", "d/mod", "d", "d/e/mod", "d/e"]
        );
        assert!(import_paths("std::fmt").is_empty());
        assert_eq!(import_paths("super::x::*"), ["x/mod", "x"]);
    }
}
