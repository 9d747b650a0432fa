//! Parses SKILL.md, as leniently as the Agent Skills specification advises.

use yaml_rust2::scanner::{Scanner, Token, TokenType};
use yaml_rust2::{Yaml, YamlLoader};

use crate::input;

const MAX_YAML_DEPTH: usize = 32;
const MAX_SLUG_CHARS: usize = 64;

/// The contents of a SKILL.md: the fields of its YAML front matter, and the Markdown after that.
#[derive(Default)]
pub struct Document {
    pub name: Option<String>,
    /// The description is always on one line, however it was written.
    pub description: Option<String>,
    /// An internal skill is installed from its source only if the user asks for it by name.
    pub is_internal: bool,
    pub body: String,
}

impl Document {
    /// Parses any bytes without failing. A field that cannot be understood is left out.
    pub fn parse(bytes: &[u8]) -> Self {
        let (text, _) = input::decode_leniently(bytes);
        let is_delimiter = |line: &&str| line.trim_end() == "---";

        let mut lines = text.trim_start().lines().peekable();
        let mut front_matter_lines = Vec::new();
        if lines.next_if(is_delimiter).is_some() {
            front_matter_lines.extend(lines.by_ref().take_while(|line| !is_delimiter(line)));
        }
        let front_matter = FrontMatter::parse(front_matter_lines);
        let body_lines: Vec<&str> = lines.collect();

        Self {
            name: front_matter.field("name"),
            description: front_matter.field("description"),
            is_internal: front_matter.is_internal(),
            body: body_lines.join("\n").trim().to_owned(),
        }
    }
}

/// The text between the two `---` lines.
struct FrontMatter<'a> {
    lines: Vec<&'a str>,
    /// This is `None` if the lines are not valid YAML, or are not safe to load.
    yaml: Option<Yaml>,
}

impl<'a> FrontMatter<'a> {
    fn parse(lines: Vec<&'a str>) -> Self {
        let yaml = load_yaml(&lines.join("\n"));
        Self { lines, yaml }
    }

    /// Returns a field's text on one line, or `None` if it is missing or blank.
    fn field(&self, key: &str) -> Option<String> {
        let yaml_value = self.yaml.as_ref().and_then(|yaml| yaml[key].as_str());
        let value = match yaml_value {
            Some(value) => value.to_owned(),
            None => self.field_without_yaml(key)?,
        };

        let words: Vec<&str> = value.split_whitespace().collect();
        (!words.is_empty()).then(|| words.join(" "))
    }

    /// Reads a field as the rest of its key's line, and the indented lines below that.
    ///
    /// This rescues a key in capitals, and front matter that is not valid YAML. The commonest cause
    /// of the latter is a `: ` inside a value.
    fn field_without_yaml(&self, key: &str) -> Option<String> {
        let mut lines = self.lines.iter().copied();
        let first_line = lines.find_map(|line| {
            let (name, value) = line.split_once(':')?;
            let is_key = name.trim_end().eq_ignore_ascii_case(key);
            is_key.then_some(value.trim())
        })?;

        // A header such as `>-` or `|` only announces that the text is on the following lines.
        let is_block_header = first_line.starts_with(['>', '|']) && first_line.len() <= 2;
        let mut parts = vec![if is_block_header { "" } else { first_line }];
        parts.extend(lines.take_while(|line| line.starts_with([' ', '\t'])));
        Some(strip_quotes(&parts.join(" ")).to_owned())
    }

    fn is_internal(&self) -> bool {
        self.yaml
            .as_ref()
            .is_some_and(|yaml| yaml["metadata"]["internal"].as_bool() == Some(true))
    }
}

fn strip_quotes(value: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| value.trim().strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(value)
}

fn load_yaml(text: &str) -> Option<Yaml> {
    if !is_safe_to_load(text) {
        return None;
    }
    YamlLoader::load_from_str(text).ok()?.into_iter().next()
}

/// A few aliases can expand to gigabytes, and deep nesting can overflow the stack. Scanning the
/// tokens finds both without building anything.
fn is_safe_to_load(text: &str) -> bool {
    let mut depth = 0usize;
    for Token(_, token_type) in Scanner::new(text.chars()) {
        match token_type {
            TokenType::Alias(_) => return false,
            TokenType::BlockMappingStart
            | TokenType::BlockSequenceStart
            | TokenType::FlowMappingStart
            | TokenType::FlowSequenceStart => depth += 1,
            TokenType::BlockEnd | TokenType::FlowMappingEnd | TokenType::FlowSequenceEnd => {
                depth = depth.saturating_sub(1);
            }
            _ => {}
        }
        if depth > MAX_YAML_DEPTH {
            return false;
        }
    }
    true
}

/// Turns a skill's name into the name of its folder, as other installers do: `My_Skill` becomes
/// `my-skill`. The result may be empty.
pub fn slug(name: &str) -> String {
    let hyphenated = name
        .to_lowercase()
        .replace(|c: char| c.is_whitespace() || c == '_', "-")
        .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "");
    let words: Vec<&str> = hyphenated
        .split('-')
        .filter(|word| !word.is_empty())
        .collect();
    words.join("-").chars().take(MAX_SLUG_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const DESCRIPTION_SPELLINGS: [&str; 5] = [
        "description: \"Use when: it fails\"",
        "Description: Use when: it fails",
        "description: >-\n  Use when:\n  it fails",
        "description: |\n  Use when:\n  it fails",
        "description: 'Use when:\n  it fails'",
    ];
    const OTHER_FIELDS: [&str; 7] = [
        "version: 1.0",
        "tags: [a, b]",
        "# note",
        "metadata:\n  a: 1",
        "x: &a [1]",
        "broken: [",
        "y: a: b",
    ];

    #[test]
    fn deep_nesting_and_aliases_are_not_expanded() {
        let aliases: String = (1..30)
            .map(|n| format!("a{n}:  &a{n} [*a{0},*a{0},*a{0}]\n", n - 1))
            .collect();
        for costly_field in [
            format!("x:\n  {}a", "? ".repeat(15_000)),
            format!("x: {}", "[".repeat(200)),
            format!("a0:  &a0 [x]\n{aliases}"),
        ] {
            let text = format!("---\ndescription: Kept.\n{costly_field}\n---\n");
            let document = Document::parse(text.as_bytes());
            assert_eq!(document.description.as_deref(), Some("Kept."));
        }
    }

    /// Returns one of many ways to write the same name, description and body.
    fn random_document(random: &mut fastrand::Rng) -> String {
        let mut fields = [
            DESCRIPTION_SPELLINGS[random.usize(..DESCRIPTION_SPELLINGS.len())],
            OTHER_FIELDS[random.usize(..OTHER_FIELDS.len())],
            "name: My_Skill",
        ];
        random.shuffle(&mut fields);

        let prefix = ["", "\u{feff}", "\n"][random.usize(..3)];
        let line_ending = ["\n", "\r\n"][random.usize(..2)];
        let text = format!("{prefix}---\n{}\n---\nBody\n---\nMore", fields.join("\n"));
        text.replace('\n', line_ending)
    }

    #[test]
    fn a_description_survives_any_spelling_any_neighbour_and_any_damage() {
        for seed in 0..1000 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text = random_document(&mut random);

            let document = Document::parse(text.as_bytes());
            let description = document.description.as_deref();
            assert_eq!(description, Some("Use when: it fails"), "{text}");
            assert_eq!(slug(&document.name.unwrap()), "my-skill");
            assert_eq!(document.body, "Body\n---\nMore");

            let mut damaged_bytes = text.into_bytes();
            let position = random.usize(..damaged_bytes.len());
            damaged_bytes[position] = random.u8(..);
            let description = Document::parse(&damaged_bytes).description;
            assert!(description.is_none_or(|text| !text.contains('\n')));
        }
    }
}
