//! Reduces a README or a similar document to the text that a model can use.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::github::visible_text;
use crate::text::pattern;

/// Matches a badge or another image in Markdown, HTML or AsciiDoc, with any link around it. Code
/// is matched too, so that nothing inside it is.
static IMAGE: LazyLock<Regex> = pattern!(
    r"(?xi)
    (?<code> ```(?s:.*?)``` | `[^`\n]+` )
    | \[ \s* (!\[[^\]]*\] (\([^)]*\)|\[[^\]]*\])? | <img\s[^>]*>) \s* \] (\([^)]*\)|\[[^\]]*\])?
    | (?-u:\B) !\[[^\]]*\] (\([^)]*\)|\[[^\]]*\])?
    | (<a\s[^>]*>\s*)? (<picture(?s:.*?)</picture> | <img\s[^>]*>) (\s*</a>)?
    | (?-u:\b) image::?[^\s\[]+\[[^\]\n]*\]"
);
/// Matches an image of reStructuredText with its options. One that has a name is used elsewhere.
static IMAGE_DIRECTIVE: LazyLock<Regex> = pattern!(
    r"(?m)^[ \t]*\.\. +(\|(?<name>[^|\n]+)\| +)?(image|figure)::.*(\n[ \t]+(:|https?:).*)*"
);
static NAMED_IMAGE: LazyLock<Regex> = pattern!(r"\|(?<name>[^|\s][^|\n]*)\|_{0,2}");
/// Matches a line with nothing but the tags and separators that arranged some images.
static LAYOUT_LINE: LazyLock<Regex> =
    pattern!(r"(?mi)^([ \t|]|&nbsp;|</?(a|br|center|div|p)(?-u:\b)[^>]*>)+$");
static BLANK_LINES: LazyLock<Regex> = pattern!(r"\n{3,}");

/// Returns `document` without its badges, its other images, and whatever a reader would not see.
pub fn prose(document: &str) -> String {
    let document = without_image_directives(&document.replace("\r\n", "\n"));
    let document = IMAGE.replace_all(&document, "$code");
    // This also drops the definitions of the links that only the badges used.
    let document = visible_text(&document);
    let document = LAYOUT_LINE.replace_all(&document, "");
    BLANK_LINES.replace_all(document.trim(), "\n\n").into()
}

fn without_image_directives(document: &str) -> String {
    let image_names: HashSet<&str> = IMAGE_DIRECTIVE
        .captures_iter(document)
        .filter_map(|directive| Some(directive.name("name")?.as_str()))
        .collect();

    let document = IMAGE_DIRECTIVE.replace_all(document, "");
    let unless_image = |reference: &Captures| {
        if image_names.contains(&reference["name"]) {
            String::new()
        } else {
            reference[0].to_owned()
        }
    };
    NAMED_IMAGE.replace_all(&document, unless_image).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn badges_go_in_every_form() {
        for badges in [
            "[![CI](https://a.test/ci.svg)](https://a.test) ![Logo](logo.png)",
            "[![CI][image]][link] | [![Docs]][link]\n\n[image]: https://a.test/ci.svg\n[link]: https://a.test",
            "<p align=\"center\">\n  <a href=\"https://a.test\">\n    <img\n src=\"ci.svg\">\n  </a><br>\n</p>",
            "[<img src=\"ci.svg\">](https://a.test)",
            "<picture>\n<source srcset=\"dark.svg\">\n<img src=\"light.svg\">\n</picture>",
            ".. image:: https://a.test/ci.svg\r\n   :target: https://a.test\r\n   :alt: CI",
            "|CI| |Read the docs|_\n\n.. |CI| image:: ci.svg\n   :alt: CI\n.. |Read the docs| image::\n   https://a.test/d.svg",
            "image:https://a.test/ci.svg[CI,link=https://a.test]",
        ] {
            let document = format!("Title\n\n{badges}\n\nIt adds.\n");
            assert_eq!(prose(&document), "Title\n\nIt adds.", "{badges}");
        }
    }

    #[test]
    fn code_links_and_tables_stay() {
        let document =
            "See [this](a.md), `![a](b)` and list![1].\n\n|a|b|\n\n```\n<img src=a>\n```";
        assert_eq!(prose(document), document);
    }
}
