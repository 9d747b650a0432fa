//! The context extractor for PHP. It outlines source files and reports facts about the project.

use patchproof_sdk::extractor::{Fact, Guest, Outline, Source};
use patchproof_sdk::facts::Signs;
use patchproof_sdk::tags;

const TAGS_QUERY: &str = include_str!("tags.scm");

const SIGNS: Signs = Signs {
    manifests: "composer.json",
    frameworks: &[
        ("laravel", "Laravel"),
        ("symfony", "Symfony"),
        ("doctrine", "Doctrine"),
        ("phpunit", "PHPUnit"),
        ("pestphp", "Pest"),
    ],
    entry_points: &[
        "index.php",
        "public/index.php",
        "artisan",
        "bin/*",
        "routes/*.php",
    ],
    conventions: &[
        (".php-cs-fixer*.php", "", "formatted by PHP CS Fixer"),
        ("phpcs.xml*", "", "checked by PHP_CodeSniffer"),
        ("phpstan*.neon*", "", "checked by PHPStan"),
        ("psalm.xml*", "", "checked by Psalm"),
    ],
    versions: &[r#""php":"#],
};

struct Php;
patchproof_sdk::export_extractor!(Php);

impl Guest for Php {
    fn extract(sources: Vec<Source>) -> Vec<Outline> {
        sources
            .iter()
            .map(|source| tags::outline("php", &source.text, TAGS_QUERY, import_paths))
            .collect()
    }

    fn facts(tests: Vec<String>) -> Vec<Fact> {
        SIGNS.facts(&tests)
    }
}

/// Returns the path of an imported class. Autoloading requires folders that mirror the namespaces.
fn import_paths(class: &str) -> Vec<String> {
    vec![class.trim_start_matches('\\').replace('\\', "/")]
}
