//! Finds vitest's in-source tests, which stand in an `if (import.meta.vitest)` block.

use patchproof_sdk::runner::{Change, Role};

use crate::halves::{self, Region, with_space_before};
use crate::syntax_nodes::matches;

const BLOCKS_QUERY: &str = r#"
    (program (if_statement condition: (_) @_condition
        (#match? @_condition "import\\.meta\\.vitest")) @block)"#;

/// Returns the name of the host's grammar for a file, or `None` if it is not a source file.
pub fn grammar_for(file: &str) -> Option<&'static str> {
    match file.rsplit('.').next()? {
        "ts" | "mts" | "cts" => Some("typescript"),
        "tsx" => Some("tsx"),
        "js" | "mjs" | "cjs" | "jsx" => Some("javascript"),
        _ => None,
    }
}

/// Returns the role of a file that is not named as a test.
pub fn role(change: &Change) -> Role {
    match grammar_for(&change.path) {
        Some(grammar) if halves::mentions(change, "import.meta.vitest") => {
            halves::role(change, |source| find_regions(grammar, source))
        }
        _ => Role::Code,
    }
}

fn find_regions(grammar: &str, source: &str) -> Vec<Region> {
    let mut regions = vec![Region::end_of("", source.len())];
    for found in matches(grammar, source, BLOCKS_QUERY) {
        if let Some(block) = found.range("block") {
            regions.push(Region::tests("", "", with_space_before(source, block)));
        }
    }
    regions
}
