//! The bundled grammars. This table is all that the runtime knows of languages.

use std::path::Path;

use tree_sitter::Language;

#[derive(Clone, Copy)]
pub struct Grammar {
    pub name: &'static str,
    extensions: &'static str,
    pub language: fn() -> Language,
    /// The places, marked `@`, in which a piece of code may be valid. The likeliest comes first.
    pub surroundings: &'static [&'static str],
    /// Macros hide the syntax, so an error may be none.
    pub preprocessed: bool,
}

const fn grammar(
    name: &'static str,
    extensions: &'static str,
    language: fn() -> Language,
) -> Grammar {
    Grammar {
        name,
        extensions,
        language,
        surroundings: &["@", "class C {\n@\n}"],
        preprocessed: false,
    }
}

const IN_C: &[&str] = &["void f() {\n@;\n}", "@", "@;"];
const IN_JAVA: &[&str] = &[
    "class C { void f() {\n@;\n} }",
    "class C { Object o = @; }",
    "class C {\n@\n}",
    "@",
];

static GRAMMARS: [Grammar; 11] = [
    Grammar {
        preprocessed: true,
        surroundings: IN_C,
        ..grammar("c", "c", || tree_sitter_c::LANGUAGE.into())
    },
    Grammar {
        preprocessed: true,
        surroundings: IN_C,
        ..grammar("cpp", "h cc cpp cxx hh hpp hxx", || {
            tree_sitter_cpp::LANGUAGE.into()
        })
    },
    Grammar {
        surroundings: &["func f() {\n@\n}\n", "@\n"],
        ..grammar("go", "go", || tree_sitter_go::LANGUAGE.into())
    },
    Grammar {
        surroundings: IN_JAVA,
        ..grammar("java", "java", || tree_sitter_java::LANGUAGE.into())
    },
    grammar("javascript", "js mjs cjs jsx", || {
        tree_sitter_javascript::LANGUAGE.into()
    }),
    Grammar {
        surroundings: &["<?php @;", "<?php class C {\n@\n}"],
        ..grammar("php", "php", || tree_sitter_php::LANGUAGE_PHP.into())
    },
    grammar("python", "py pyi", || tree_sitter_python::LANGUAGE.into()),
    grammar("ruby", "rb rake", || tree_sitter_ruby::LANGUAGE.into()),
    Grammar {
        surroundings: &["fn f() {\n@\n}"],
        ..grammar("rust", "rs", || tree_sitter_rust::LANGUAGE.into())
    },
    grammar("tsx", "tsx", || tree_sitter_typescript::LANGUAGE_TSX.into()),
    grammar("typescript", "ts mts cts", || {
        tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()
    }),
];

impl Grammar {
    pub fn named(name: &str) -> Option<&'static Self> {
        GRAMMARS.iter().find(|grammar| grammar.name == name)
    }

    pub fn of(path: &Path) -> Option<&'static Self> {
        let extension = path.extension()?;
        GRAMMARS.iter().find(|grammar| {
            grammar
                .extensions
                .split(' ')
                .any(|known| extension == known)
        })
    }
}
