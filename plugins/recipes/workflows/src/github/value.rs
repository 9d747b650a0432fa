//! The values of workflow files and of their expressions.

use std::collections::BTreeMap;

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

const MAX_REPAIRS: usize = 50;
const MAX_DEPTH: usize = 40;
/// Aliases can make a short file stand for a huge value, so their bytes count each time.
const MAX_BYTES: usize = 2_000_000;
const BYTES_PER_NODE: usize = 32;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// This keeps the digits as they are written, so that `3.10` stays a version.
    Number(String),
    Text(String),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    /// Only a real run on GitHub would know this.
    Unknown,
}

impl Value {
    /// Parses the first document of a YAML or JSON text.
    ///
    /// GitHub accepts lines inside brackets or quotes that are indented less than YAML asks for. So
    /// where the parser complains of that, this indents the line and tries again.
    pub fn parse(text: &str) -> Option<Value> {
        let mut lines: Vec<String> = text
            .trim_start_matches('\u{feff}')
            .lines()
            .map(String::from)
            .collect();
        for _ in 0..MAX_REPAIRS {
            let text = lines.join("\n") + "\n";
            let mut reader = Reader {
                parser: Parser::new_from_str(&text),
                anchors: BTreeMap::new(),
                bytes: 0,
                misplaced_line: None,
            };
            if let Some(value) = reader.read_document() {
                return Some(value);
            }
            let index = reader.misplaced_line?.checked_sub(1)?;
            lines.get_mut(index)?.insert_str(0, "    ");
        }
        None
    }

    /// Returns the value of a key, or null. GitHub ignores the case of keys.
    pub fn get(&self, key: &str) -> &Value {
        if *self == Value::Unknown {
            return self;
        }
        let mut entries = self.entries().iter();
        let entry = entries.rfind(|(name, _)| name.eq_ignore_ascii_case(key));
        entry.map_or(&Value::Null, |(_, value)| value)
    }

    pub fn entries(&self) -> &[(String, Value)] {
        match self {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Value] {
        match self {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Returns the text of a scalar. Any other value has none.
    pub fn text(&self) -> &str {
        match self {
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            Value::Number(text) | Value::Text(text) => text,
            _ => "",
        }
    }

    /// Returns the texts of all the scalars inside, joined with spaces.
    pub fn all_text(&self) -> String {
        let parts: Vec<String> = match self {
            Value::List(items) => items.iter().map(Value::all_text).collect(),
            Value::Map(entries) => entries.iter().map(|(_, value)| value.all_text()).collect(),
            _ => return self.text().to_owned(),
        };
        parts.join(" ")
    }

    /// Tells whether the value counts as true in a condition, if that is known.
    pub fn truth(&self) -> Option<bool> {
        match self {
            Value::Unknown => None,
            Value::Null => Some(false),
            Value::Bool(value) => Some(*value),
            Value::Number(digits) => Some(digits.parse() != Ok(0.0)),
            Value::Text(text) => Some(!text.is_empty()),
            Value::List(_) | Value::Map(_) => Some(true),
        }
    }

    /// Reads a scalar that has no quotes.
    pub fn plain(text: String) -> Value {
        let starts_with_digit = text.starts_with(|c: char| c.is_ascii_digit());
        match text.as_str() {
            "" | "~" | "null" => Value::Null,
            "true" | "True" | "TRUE" => Value::Bool(true),
            "false" | "False" | "FALSE" => Value::Bool(false),
            _ if starts_with_digit && text.parse::<f64>().is_ok() => Value::Number(text),
            _ => Value::Text(text),
        }
    }
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// Each anchor has its value and that value's size in bytes.
    anchors: BTreeMap<usize, (Value, usize)>,
    bytes: usize,
    /// This is the number of the line whose indentation stopped the parser.
    misplaced_line: Option<usize>,
}

impl Reader<'_> {
    fn next_event(&mut self) -> Option<Event> {
        match self.parser.next_token() {
            Ok((event, _)) => Some(event),
            Err(error) => {
                let is_misplaced = error.info().starts_with("invalid indentation");
                self.misplaced_line = is_misplaced.then(|| error.marker().line());
                None
            }
        }
    }

    fn read_document(&mut self) -> Option<Value> {
        loop {
            match self.next_event()? {
                Event::StreamStart | Event::DocumentStart => {}
                Event::StreamEnd => return Some(Value::Null),
                event => return self.read(event, 0),
            }
        }
    }

    fn read(&mut self, event: Event, depth: usize) -> Option<Value> {
        if depth > MAX_DEPTH || self.bytes > MAX_BYTES {
            return None;
        }
        let bytes_before = self.bytes;
        self.bytes += BYTES_PER_NODE;
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, _) => {
                self.bytes += text.len();
                match style {
                    TScalarStyle::Plain => (Value::plain(text), anchor),
                    _ => (Value::Text(text), anchor),
                }
            }
            Event::SequenceStart(anchor, _) => (self.read_list(depth + 1)?, anchor),
            Event::MappingStart(anchor, _) => (self.read_map(depth + 1)?, anchor),
            Event::Alias(anchor) => {
                let (value, bytes) = self.anchors.get(&anchor)?;
                self.bytes += bytes;
                return Some(value.clone());
            }
            _ => return None,
        };
        if anchor != 0 {
            let bytes = self.bytes - bytes_before;
            self.anchors.insert(anchor, (value.clone(), bytes));
        }
        Some(value)
    }

    fn read_list(&mut self, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        loop {
            match self.next_event()? {
                Event::SequenceEnd => return Some(Value::List(items)),
                event => items.push(self.read(event, depth)?),
            }
        }
    }

    fn read_map(&mut self, depth: usize) -> Option<Value> {
        let mut entries = Vec::new();
        loop {
            let key = match self.next_event()? {
                Event::MappingEnd => return Some(Value::Map(entries)),
                event => self.read(event, depth)?,
            };
            let event = self.next_event()?;
            entries.push((key.text().to_owned(), self.read(event, depth)?));
        }
    }
}
