//! The context extractor for JavaScript and TypeScript. It outlines source files and reports facts
//! about the project.

mod mutations;

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

/// The JavaScript and TypeScript grammars have different names for a class field, so that pattern
/// cannot be in the shared file.
const JAVASCRIPT_QUERY: &str = concat!(
    include_str!("tags.scm"),
    "(field_definition property: (_) @name value: (arrow_function)) @function"
);
const TYPESCRIPT_QUERY: &str = concat!(include_str!("tags.scm"), include_str!("typed_tags.scm"));

const SOURCE_EXTENSIONS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

const SIGNS: Signs = Signs {
    manifests: "package.json",
    frameworks: &[
        ("react", "React"),
        ("next", "Next.js"),
        ("vue", "Vue"),
        ("svelte", "Svelte"),
        // The word "angular" would also match the commit message convention of that name.
        ("platform-browser", "Angular"),
        ("express", "Express"),
        ("nestjs", "NestJS"),
        ("fastify", "Fastify"),
    ],
    entry_points: &[
        "{index,main,cli,server}.{js,mjs,cjs,ts}",
        "{src,lib}/{index,main,cli,server}.{js,mjs,cjs,ts,tsx}",
        "bin/*.{js,mjs,ts}",
    ],
    conventions: &[
        ("package.json", r#""type": "module""#, "ES modules"),
        ("tsconfig.json", r#""strict": true"#, "strict TypeScript"),
        ("package.json", r#""prettier""#, "formatted by Prettier"),
        ("package.json", r#""eslint""#, "checked by ESLint"),
        ("biome.json*", "", "checked by Biome"),
    ],
    versions: &[r#""node": ">"#, r#""node": "^"#],
};

struct JavaScript;
patchproof_sdk::export_extractor!(JavaScript);

impl Guest for JavaScript {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources.iter().map(outline).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

fn outline(source: &Source) -> Outline {
    let (language, query) = match source.extension.as_str() {
        "tsx" => ("tsx", TYPESCRIPT_QUERY),
        "ts" | "mts" | "cts" => ("typescript", TYPESCRIPT_QUERY),
        _ => ("javascript", JAVASCRIPT_QUERY),
    };
    tags::outline(language, &source.text, query, import_paths)
}

/// Returns the files that a module specifier may mean: the path itself, or the `index` file in a
/// folder of that name.
fn import_paths(literal: &str) -> Vec<String> {
    let specifier = strip_source_extension(tags::unquoted(literal));
    // `@/` and `~/` are common aliases for the folder that holds the sources.
    let path = specifier
        .trim_start_matches(['@', '~', '/'])
        .trim_end_matches('/');

    if path == "." || path == ".." {
        vec![format!("{path}/index")]
    } else if specifier.contains('/') {
        vec![path.to_owned(), format!("{path}/index")]
    } else {
        // A bare name refers to another package.
        Vec::new()
    }
}

fn strip_source_extension(path: &str) -> &str {
    match path.rsplit_once('.') {
        Some((stem, extension)) if SOURCE_EXTENSIONS.contains(&extension) => stem,
        _ => path,
    }
}
