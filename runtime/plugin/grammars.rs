//! The bundled tree-sitter grammars. This table is all that the runtime knows about languages.

use std::path::Path;

use tree_sitter::Language;

/// A tree-sitter grammar, with what the host needs to know to use it.
#[derive(Clone, Copy)]
pub struct Grammar {
    /// Plugins ask for the grammar by this name.
    pub name: &'static str,
    extensions: &'static [&'static str],
    pub language: fn() -> Language,
    /// A search pattern is a fragment of code, which may only parse inside a function or a class.
    /// These are templates to try it in, the likeliest first, with `@` where the fragment goes.
    pub pattern_contexts: &'static [&'static str],
    /// Macros can hide the real syntax, so a parse error does not prove that a file is wrong.
    pub has_preprocessor: bool,
}

impl Grammar {
    /// Returns the grammar with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        GRAMMARS.iter().find(|grammar| grammar.name == name)
    }

    /// Returns the grammar for a file, judging by its extension.
    pub fn for_path(path: &Path) -> Option<&'static Self> {
        let extension = path.extension()?.to_str()?;
        GRAMMARS
            .iter()
            .find(|grammar| grammar.extensions.contains(&extension))
    }
}

const DEFAULT_CONTEXTS: &[&str] = &["@", "class C {\n@\n}"];
const C_CONTEXTS: &[&str] = &["void f() {\n@;\n}", "@", "@;"];
const JAVA_CONTEXTS: &[&str] = &[
    "class C { void f() {\n@;\n} }",
    "class C { Object o = @; }",
    "class C {\n@\n}",
    "@",
];

static GRAMMARS: [Grammar; 11] = [
    Grammar {
        name: "c",
        extensions: &["c"],
        language: || tree_sitter_c::LANGUAGE.into(),
        pattern_contexts: C_CONTEXTS,
        has_preprocessor: true,
    },
    Grammar {
        name: "cpp",
        extensions: &["h", "cc", "cpp", "cxx", "hh", "hpp", "hxx"],
        language: || tree_sitter_cpp::LANGUAGE.into(),
        pattern_contexts: C_CONTEXTS,
        has_preprocessor: true,
    },
    Grammar {
        name: "go",
        extensions: &["go"],
        language: || tree_sitter_go::LANGUAGE.into(),
        pattern_contexts: &["func f() {\n@\n}\n", "@\n"],
        has_preprocessor: false,
    },
    Grammar {
        name: "java",
        extensions: &["java"],
        language: || tree_sitter_java::LANGUAGE.into(),
        pattern_contexts: JAVA_CONTEXTS,
        has_preprocessor: false,
    },
    Grammar {
        name: "javascript",
        extensions: &["js", "mjs", "cjs", "jsx"],
        language: || tree_sitter_javascript::LANGUAGE.into(),
        pattern_contexts: DEFAULT_CONTEXTS,
        has_preprocessor: false,
    },
    Grammar {
        name: "php",
        extensions: &["php"],
        language: || tree_sitter_php::LANGUAGE_PHP.into(),
        pattern_contexts: &["<?php @;", "<?php class C {\n@\n}"],
        has_preprocessor: false,
    },
    Grammar {
        name: "python",
        extensions: &["py", "pyi"],
        language: || tree_sitter_python::LANGUAGE.into(),
        pattern_contexts: DEFAULT_CONTEXTS,
        has_preprocessor: false,
    },
    Grammar {
        name: "ruby",
        extensions: &["rb", "rake"],
        language: || tree_sitter_ruby::LANGUAGE.into(),
        pattern_contexts: DEFAULT_CONTEXTS,
        has_preprocessor: false,
    },
    Grammar {
        name: "rust",
        extensions: &["rs"],
        language: || tree_sitter_rust::LANGUAGE.into(),
        pattern_contexts: &["fn f() {\n@\n}"],
        has_preprocessor: false,
    },
    Grammar {
        name: "tsx",
        extensions: &["tsx"],
        language: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        pattern_contexts: DEFAULT_CONTEXTS,
        has_preprocessor: false,
    },
    Grammar {
        name: "typescript",
        extensions: &["ts", "mts", "cts"],
        language: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        pattern_contexts: DEFAULT_CONTEXTS,
        has_preprocessor: false,
    },
];
