//! Reads and evaluates the conditions of `cfg` and `cfg_attr`.

/// No real condition is nested this deeply, and a deeper one could overflow the stack.
const MAX_DEPTH: usize = 32;
/// These options are set when tests are built on a usual machine. So is any [`MACHINE_KEYS`].
const SET_OPTIONS: &[&str] = &[
    "debug_assertions",
    "test",
    "unix",
    r#"panic="unwind""#,
    r#"target_arch="aarch64""#,
    r#"target_arch="x86_64""#,
    r#"target_endian="little""#,
    r#"target_family="unix""#,
    r#"target_os="linux""#,
    r#"target_pointer_width="64""#,
];
const MACHINE_KEYS: &[&str] = &["target_feature=", "target_has_atomic="];

pub enum Condition {
    Feature(String),
    /// This is any other option, such as `unix` or `docsrs`, with whether it is set.
    Constant(bool),
    Not(Vec<Condition>),
    All(Vec<Condition>),
    Any(Vec<Condition>),
}

impl Condition {
    /// Reads the condition at the start of a [`compact`] text. Returns it with the rest of the text.
    pub fn parse(text: &str) -> Option<(Self, &str)> {
        parse_nested(text, 0)
    }

    pub fn holds(&self, is_enabled: &dyn Fn(&str) -> bool) -> bool {
        let holds = |part: &Self| part.holds(is_enabled);
        match self {
            Self::Feature(name) => is_enabled(name),
            Self::Constant(is_set) => *is_set,
            Self::Not(parts) => !parts.iter().any(holds),
            Self::All(parts) => parts.iter().all(holds),
            Self::Any(parts) => parts.iter().any(holds),
        }
    }
}

fn parse_nested(text: &str, depth: usize) -> Option<(Condition, &str)> {
    let (word, rest) = text.split_at(text.find(['(', ')', ','])?);
    let Some(mut rest) = rest.strip_prefix('(') else {
        return Some((option(word), rest));
    };
    if depth == MAX_DEPTH {
        return None;
    }

    let mut parts = Vec::new();
    while !rest.starts_with(')') {
        let (part, after_part) = parse_nested(rest, depth + 1)?;
        parts.push(part);
        rest = after_part.strip_prefix(',').unwrap_or(after_part);
    }
    let condition = match word {
        "not" => Condition::Not(parts),
        "all" => Condition::All(parts),
        "any" => Condition::Any(parts),
        _ => return None,
    };
    Some((condition, &rest[1..]))
}

fn option(word: &str) -> Condition {
    if let Some(name) = word.strip_prefix("feature=") {
        return Condition::Feature(name.trim_matches('"').to_owned());
    }
    let is_of_machine = MACHINE_KEYS.iter().any(|key| word.starts_with(key));
    Condition::Constant(is_of_machine || SET_OPTIONS.contains(&word))
}

/// Removes white space and plain comment lines. Doc comments stay, since doctests can be gated.
pub fn compact(source: &str) -> String {
    let is_comment = |line: &str| line.starts_with("//") && !line[2..].starts_with(['/', '!']);
    let lines = source
        .lines()
        .map(str::trim)
        .filter(|line| !is_comment(line));
    lines.flat_map(str::split_whitespace).collect()
}

/// Returns the name in each `feature="name"` of a [`compact`] text.
pub fn mentioned_features(text: &str) -> impl Iterator<Item = &str> {
    let tails = text.split("feature=\"").skip(1);
    tails.filter_map(|tail| Some(tail.split_once('"')?.0))
}
