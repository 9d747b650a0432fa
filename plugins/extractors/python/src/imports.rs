//! Turns a Python import statement into the paths that it may refer to.

/// Returns the candidate paths, without extensions, for an `import` or `from ... import` statement.
pub fn import_paths(statement: &str) -> Vec<String> {
    let code = normalise(statement);
    let (from_clause, name_list) = code.split_once(" import ").unwrap_or_default();
    let names = imported_names(name_list);

    let module_paths: Vec<String> = match from_clause.trim().strip_prefix("from") {
        None => names.map(|name| name.replace('.', "/")).collect(),
        Some(module) => {
            let module_path = module_path(module.trim());
            // In `from a import b`, the name `b` may be a submodule as well as a member of `a`.
            let mut paths: Vec<String> = names
                .map(|name| format!("{}/{name}", module_path.trim_end_matches('/')))
                .collect();
            paths.push(module_path);
            paths
        }
    };
    module_paths.into_iter().flat_map(candidate_files).collect()
}

/// Puts a statement on one line, without comments or parentheses, and with a space before the
/// keyword `import`.
fn normalise(statement: &str) -> String {
    let lines_without_comments: Vec<&str> = statement
        .lines()
        .filter_map(|line| line.split('#').next())
        .collect();
    let code = lines_without_comments
        .join(" ")
        .replace(['(', ')', '\\'], " ")
        .replace(".import ", ". import ");
    format!(" {code}")
}

/// Iterates over the names in a list such as `a as b, c`, leaving out aliases and `*`.
fn imported_names(name_list: &str) -> impl Iterator<Item = &str> {
    name_list
        .split(',')
        .filter_map(|item| item.split_whitespace().next())
        .filter(|name| *name != "*")
}

/// Turns a module's name into a path. `a.b` gives `a/b`, `.a` gives `./a` and `..a` gives `../a`.
fn module_path(module: &str) -> String {
    let name = module.trim_start_matches('.');
    let leading_dots = module.len() - name.len();
    let folder = match leading_dots {
        0 => String::new(),
        1 => "./".into(),
        _ => "../".repeat(leading_dots - 1),
    };
    folder + &name.replace('.', "/")
}

/// Lists the files that can hold a module: a package's `__init__`, or a file of the module's name.
fn candidate_files(module_path: String) -> Vec<String> {
    if module_path.ends_with('/') {
        vec![module_path + "__init__"]
    } else {
        vec![format!("{module_path}/__init__"), module_path]
    }
}

#[cfg(test)]
mod tests {
    use super::import_paths;

    fn paths_without_init_files(statement: &str) -> Vec<String> {
        let mut paths = import_paths(statement);
        paths.retain(|path| !path.ends_with("__init__"));
        paths
    }

    #[test]
    fn statements_become_paths() {
        assert_eq!(paths_without_init_files("import a.b as c, d"), ["a/b", "d"]);
        assert_eq!(
            paths_without_init_files("from ..a import (\n  x,  # y\n  z as w)"),
            ["../a/x", "../a/z", "../a"]
        );
        assert_eq!(
            import_paths("from . import x"),
            ["./x/__init__", "./x", "./__init__"]
        );
        assert_eq!(import_paths("from a import *"), ["a/__init__", "a"]);
    }
}
