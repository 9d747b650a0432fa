//! SKILL.md, read as leniently as the Agent Skills specification advises.

use yaml_rust2::scanner::{Scanner, Token, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

use crate::input;

const DEEPEST: usize = 32;

#[derive(Default)]
pub struct Document {
    pub name: Option<String>,
    /// On one line.
    pub description: Option<String>,
    /// Not offered unless it is asked for by name.
    pub internal: bool,
    pub body: String,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Self {
        let (text, _) = input::decode_leniently(bytes);
        let mut lines = text.trim_start().lines().peekable();
        let mut front = Vec::new();
        if lines.next_if(|line| line.trim_end() == "---").is_some() {
            front.extend(lines.by_ref().take_while(|line| line.trim_end() != "---"));
        }
        let fields = load(&front.join("\n"));
        let field = |key: &str| {
            let value = fields
                .as_ref()
                .and_then(|all| all[key].as_str().map(String::from));
            let value = value.or_else(|| loose_value(&front, key))?;
            Some(value.split_whitespace().collect::<Vec<_>>().join(" "))
                .filter(|value| !value.is_empty())
        };
        Self {
            name: field("name"),
            description: field("description"),
            internal: fields
                .as_ref()
                .is_some_and(|all| all["metadata"]["internal"].as_bool() == Some(true)),
            body: lines.collect::<Vec<_>>().join("\n").trim().to_owned(),
        }
    }
}

fn load(front: &str) -> Option<Yaml> {
    // A few aliases can expand to gigabytes, and deep nesting to more stack than there is.
    let mut depth = 0usize;
    let is_plain = Scanner::new(front.chars()).all(|Token(_, kind)| {
        use TokenType::*;
        depth += usize::from(matches!(
            kind,
            BlockMappingStart | BlockSequenceStart | FlowMappingStart | FlowSequenceStart
        ));
        depth = depth.saturating_sub(usize::from(matches!(
            kind,
            BlockEnd | FlowMappingEnd | FlowSequenceEnd
        )));
        depth <= DEEPEST && !matches!(kind, Alias(_))
    });
    is_plain.then(|| YamlLoader::load_from_str(front).ok()?.into_iter().next())?
}

/// For front matter that is no YAML, most often for a `: ` in a value, or has a key in capitals: the rest of the key's line, and the indented lines below.
fn loose_value(front: &[&str], key: &str) -> Option<String> {
    let mut lines = front.iter();
    let is_key = |(name, _): &(&str, &str)| name.trim_end().eq_ignore_ascii_case(key);
    let first = lines
        .find_map(|line| line.split_once(':').filter(is_key))?
        .1
        .trim();
    let first = if first.starts_with(['>', '|']) && first.len() <= 2 {
        ""
    } else {
        first
    };
    let value = [first]
        .into_iter()
        .chain(
            lines
                .copied()
                .take_while(|line| line.starts_with([' ', '\t'])),
        )
        .collect::<Vec<_>>()
        .join(" ");
    let unquoted = ['"', '\'']
        .iter()
        .find_map(|quote| value.trim().strip_prefix(*quote)?.strip_suffix(*quote));
    Some(unquoted.unwrap_or(&value).to_owned())
}

/// `name` as the ecosystem names a skill's folder. May be empty.
pub fn slug(name: &str) -> String {
    let spaced = name
        .to_lowercase()
        .replace(|c: char| c.is_whitespace() || c == '_', "-");
    let plain = spaced.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "");
    plain
        .split('-')
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .chars()
        .take(64)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn deep_nesting_and_aliases_are_not_expanded() {
        let aliases: String = (1..30)
            .map(|n| format!("a{n}:  &a{n} [*a{0},*a{0},*a{0}]\n", n - 1))
            .collect();
        for more in [
            format!("x:\n  {}a", "? ".repeat(15_000)),
            format!("x: {}", "[".repeat(200)),
            format!("a0:  &a0 [x]\n{aliases}"),
        ] {
            let document =
                Document::parse(format!("---\ndescription: Kept.\n{more}\n---\n").as_bytes());
            assert_eq!(document.description.as_deref(), Some("Kept."));
        }
    }

    #[test]
    fn a_description_survives_any_spelling_any_neighbour_and_any_damage() {
        let spellings = [
            "description: \"Use when: it fails\"",
            "Description: Use when: it fails",
            "description: >-\n  Use when:\n  it fails",
            "description: |\n  Use when:\n  it fails",
            "description: 'Use when:\n  it fails'",
        ];
        let others = [
            "version: 1.0",
            "tags: [a, b]",
            "# note",
            "metadata:\n  a: 1",
            "x: &a [1]",
            "broken: [",
            "y: a: b",
        ];
        for seed in 0..1000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut fields = [
                spellings[random.usize(..5)],
                others[random.usize(..7)],
                "name: My_Skill",
            ];
            random.shuffle(&mut fields);
            let text = format!(
                "{}---\n{}\n---\nBody\n---\nMore",
                ["", "\u{feff}", "\n"][random.usize(..3)],
                fields.join("\n")
            );
            let mut bytes = text
                .replace('\n', ["\n", "\r\n"][random.usize(..2)])
                .into_bytes();
            let document = Document::parse(&bytes);
            assert_eq!(
                document.description.as_deref(),
                Some("Use when: it fails"),
                "{text}"
            );
            assert_eq!(
                (slug(&document.name.unwrap()), document.body),
                ("my-skill".into(), "Body\n---\nMore".into())
            );

            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            assert!(
                Document::parse(&bytes)
                    .description
                    .is_none_or(|description| !description.contains('\n'))
            );
        }
    }
}
