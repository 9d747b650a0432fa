//! The context extractor for JavaScript, TypeScript and TSX.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const TAGS: &str = concat!(
    include_str!("tags.scm"),
    "(field_definition property: (_) @name value: (arrow_function)) @function"
);
const TYPED_TAGS: &str = concat!(include_str!("tags.scm"), include_str!("typed_tags.scm"));
const SIGNS: Signs = Signs {
    manifests: "package.json",
    frameworks: &[
        ("react", "React"),
        ("next", "Next.js"),
        ("vue", "Vue"),
        ("svelte", "Svelte"),
        // "angular" alone is also a style of commit messages.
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
        let outline = |source: &Source| {
            let (language, query) = match &*source.extension {
                "tsx" => ("tsx", TYPED_TAGS),
                "ts" | "mts" | "cts" => ("typescript", TYPED_TAGS),
                _ => ("javascript", TAGS),
            };
            tags::outline(language, &source.text, query, imported)
        };
        sources.iter().map(outline).collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// A bare name is another package's, and `@/` or `~/` stands for the sources' folder.
fn imported(literal: &str) -> Vec<String> {
    let path = tags::unquoted(literal);
    let is_script = |extension: &str| {
        ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"].contains(&extension)
    };
    let path = path
        .rsplit_once('.')
        .filter(|(_, extension)| is_script(extension))
        .map_or(path, |(stem, _)| stem);
    match path
        .trim_start_matches(['@', '~', '/'])
        .trim_end_matches('/')
    {
        folder @ ("." | "..") => vec![format!("{folder}/index")],
        own if path.contains('/') => vec![own.to_owned(), format!("{own}/index")],
        _ => Vec::new(),
    }
}
