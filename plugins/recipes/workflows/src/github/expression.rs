//! Evaluates `${{ }}` expressions and `if:` conditions.

use super::value::Value;
use crate::call::{REPOSITORY, Variables, is_known};

const MAX_DEPTH: usize = 30;
const MAX_TEXT_BYTES: usize = 100_000;

/// What expressions can refer to.
#[derive(Clone, Default)]
pub struct Context {
    /// This is the event that started the run, such as `pull_request`.
    pub event: &'static str,
    pub matrix: Value,
    pub inputs: Value,
    pub variables: Variables,
    /// This is the folder of the composite action that is running.
    pub action_folder: String,
}

impl Context {
    /// Replaces each expression in `text` with its value. One whose value is unknown stays.
    pub fn fill_in(&self, text: &str) -> String {
        let mut filled = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${{")
            && let Some((expression, after)) = after.split_once("}}")
            && filled.len() < MAX_TEXT_BYTES
        {
            filled += before;
            match self.evaluate(expression) {
                Value::Unknown | Value::List(_) | Value::Map(_) => {
                    filled.extend(["${{", expression, "}}"]);
                }
                value => filled += value.text(),
            }
            rest = after;
        }
        filled + rest
    }

    /// Evaluates the expressions in a value. A text that is one expression takes that one's type.
    pub fn resolve(&self, value: &Value) -> Value {
        match value {
            Value::Text(text) => match sole_expression(text).map(|inner| self.evaluate(inner)) {
                Some(Value::Unknown) | None => Value::Text(self.fill_in(text)),
                Some(value) => value,
            },
            Value::List(items) => {
                Value::List(items.iter().map(|item| self.resolve(item)).collect())
            }
            Value::Map(entries) => {
                let resolve_entry =
                    |(key, value): &(String, Value)| (key.clone(), self.resolve(value));
                Value::Map(entries.iter().map(resolve_entry).collect())
            }
            _ => value.clone(),
        }
    }

    /// Tells whether an `if:` holds, if that is known. A missing one does.
    pub fn holds(&self, condition: &Value) -> Option<bool> {
        match condition {
            Value::Null => Some(true),
            Value::Text(text) => self.evaluate(sole_expression(text).unwrap_or(text)).truth(),
            _ => condition.truth(),
        }
    }

    /// Adds the variables of an `env:` table.
    pub fn add_variables(&mut self, table: &Value) {
        for (name, value) in self.resolve(table).entries() {
            self.variables.insert(name.clone(), value.text().to_owned());
        }
    }

    fn evaluate(&self, expression: &str) -> Value {
        let mut evaluator = Evaluator {
            context: self,
            rest: expression,
            depth: 0,
        };
        let value = evaluator.alternatives();
        let is_complete = evaluator.rest.trim().is_empty();
        value.filter(|_| is_complete).unwrap_or(Value::Unknown)
    }

    fn look_up(&self, path: &[&str]) -> Value {
        let text = |text: &str| Value::Text(text.to_owned());
        let follow = |start: &Value, keys: &[&str]| {
            keys.iter().fold(start, |value, key| value.get(key)).clone()
        };
        let value = match path {
            ["matrix", keys @ ..] => follow(&self.matrix, keys),
            ["inputs", keys @ ..] => follow(&self.inputs, keys),
            ["env", name] => self
                .variables
                .get(*name)
                .map_or(Value::Null, |value| text(value)),
            ["runner", "os"] => text("Linux"),
            ["runner", "arch"] => text("X64"),
            ["github", "event_name"] => text(self.event),
            ["github", "workspace"] => text(REPOSITORY),
            ["github", "action_path"] => text(&format!("{REPOSITORY}/{}", self.action_folder)),
            ["github", "ref"] if self.event == "pull_request" => text("refs/pull/1/merge"),
            ["github", "ref_type"] => text("branch"),
            // Nothing is in a cache, nobody has started the run by hand, and nothing has failed.
            ["steps", _, "outputs", "cache-hit"] | ["github", "event", "inputs", _] => Value::Null,
            ["github", "event", "pull_request", "draft"] | ["runner", "debug"] => Value::Null,
            ["steps", _, "outcome" | "conclusion"] | ["needs", _, "result"] => text("success"),
            _ => Value::Unknown,
        };
        if is_known(value.text()) {
            value
        } else {
            Value::Unknown
        }
    }
}

fn sole_expression(text: &str) -> Option<&str> {
    let inner = text.trim().strip_prefix("${{")?.strip_suffix("}}")?;
    (!inner.contains("${{")).then_some(inner)
}

/// Evaluates an expression while it parses it. Each method returns `None` for bad syntax.
struct Evaluator<'a> {
    context: &'a Context,
    rest: &'a str,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    fn take(&mut self, symbol: &str) -> bool {
        let rest = self.rest.trim_start().strip_prefix(symbol);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn take_while(&mut self, is_wanted: impl Fn(char) -> bool) -> &'a str {
        let text = self.rest.trim_start();
        let (taken, rest) = text.split_at(text.find(|c| !is_wanted(c)).unwrap_or(text.len()));
        self.rest = rest;
        taken
    }

    fn alternatives(&mut self) -> Option<Value> {
        let mut left = self.conjunction()?;
        while self.take("||") {
            let right = self.conjunction()?;
            if left.truth() == Some(false) || (left.truth().is_none() && right == Value::Bool(true))
            {
                left = right;
            }
        }
        Some(left)
    }

    fn conjunction(&mut self) -> Option<Value> {
        let mut left = self.comparison()?;
        while self.take("&&") {
            let right = self.comparison()?;
            if left.truth() == Some(true)
                || (left.truth().is_none() && right.truth() == Some(false))
            {
                left = right;
            }
        }
        Some(left)
    }

    fn comparison(&mut self) -> Option<Value> {
        let left = self.operand()?;
        let operators = ["==", "!=", "<=", ">=", "<", ">"];
        let Some(operator) = operators.into_iter().find(|operator| self.take(operator)) else {
            return Some(left);
        };
        let right = self.operand()?;
        if left == Value::Unknown || right == Value::Unknown {
            return Some(Value::Unknown);
        }
        let order = compare(&left, &right);
        Some(Value::Bool(match operator {
            "==" => order.is_some_and(|order| order.is_eq()),
            "!=" => order.is_none_or(|order| order.is_ne()),
            "<=" => order.is_some_and(|order| order.is_le()),
            ">=" => order.is_some_and(|order| order.is_ge()),
            "<" => order.is_some_and(|order| order.is_lt()),
            _ => order.is_some_and(|order| order.is_gt()),
        }))
    }

    fn operand(&mut self) -> Option<Value> {
        if self.depth == MAX_DEPTH {
            return None;
        }
        self.depth += 1;
        let value = if self.take("!") {
            let truth = self.operand()?.truth();
            truth.map_or(Value::Unknown, |truth| Value::Bool(!truth))
        } else if self.take("(") {
            let value = self.alternatives()?;
            self.take(")").then_some(value)?
        } else if self.take("'") {
            self.rest_of_string()?
        } else {
            self.named_operand()?
        };
        self.depth -= 1;
        Some(value)
    }

    fn rest_of_string(&mut self) -> Option<Value> {
        let mut text = String::new();
        loop {
            let (part, rest) = self.rest.split_once('\'')?;
            text += part;
            self.rest = rest.strip_prefix('\'').unwrap_or(rest);
            if !rest.starts_with('\'') {
                return Some(Value::Text(text));
            }
            text.push('\'');
        }
    }

    fn named_operand(&mut self) -> Option<Value> {
        let is_name_part = |c: char| c.is_alphanumeric() || "_-.*".contains(c);
        let mut name = self.take_while(is_name_part).to_owned();
        if self.take("(") {
            let mut arguments = Vec::new();
            while !self.take(")") {
                arguments.push(self.alternatives()?);
                self.take(",");
            }
            return Some(call_function(&name.to_lowercase(), &arguments));
        }
        while self.take("[") {
            let key = self.alternatives()?;
            self.take("]").then_some(())?;
            name = format!("{name}.{}{}", key.text(), self.take_while(is_name_part));
        }
        match Value::plain(name.clone()) {
            _ if name.is_empty() => None,
            Value::Text(_) => Some(self.context.look_up(&name.split('.').collect::<Vec<_>>())),
            literal => Some(literal),
        }
    }
}

/// GitHub compares two texts without their case, and any other two values as numbers.
fn compare(left: &Value, right: &Value) -> Option<std::cmp::Ordering> {
    let number = |value: &Value| match value {
        Value::List(_) | Value::Map(_) => None,
        Value::Bool(truth) => Some(f64::from(*truth)),
        _ if value.text().is_empty() => Some(0.0),
        _ => value.text().parse().ok(),
    };
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => {
            Some(left.to_lowercase().cmp(&right.to_lowercase()))
        }
        _ => number(left)?.partial_cmp(&number(right)?),
    }
}

fn call_function(name: &str, arguments: &[Value]) -> Value {
    if arguments.contains(&Value::Unknown) {
        return Value::Unknown;
    }
    let lower = |value: &Value| value.text().to_lowercase();
    match (name, arguments) {
        ("always" | "success", []) => Value::Bool(true),
        ("failure" | "cancelled", []) => Value::Bool(false),
        ("contains", [Value::List(items), item]) => {
            Value::Bool(items.iter().any(|other| lower(other) == lower(item)))
        }
        ("contains", [text, part]) => Value::Bool(lower(text).contains(&lower(part))),
        ("startswith", [text, part]) => Value::Bool(lower(text).starts_with(&lower(part))),
        ("endswith", [text, part]) => Value::Bool(lower(text).ends_with(&lower(part))),
        ("fromjson", [text]) => Value::parse(text.text()).unwrap_or(Value::Unknown),
        ("join", [Value::List(items), separator @ ..]) => {
            let texts: Vec<&str> = items.iter().map(Value::text).collect();
            Value::Text(texts.join(separator.first().map_or(",", Value::text)))
        }
        ("format", [template, values @ ..]) => {
            let mut text = template.text().to_owned();
            for (index, value) in values.iter().enumerate() {
                if text.len().saturating_mul(value.text().len()) > MAX_TEXT_BYTES {
                    return Value::Unknown;
                }
                text = text.replace(&format!("{{{index}}}"), value.text());
            }
            Value::Text(text)
        }
        _ => Value::Unknown,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn context() -> Context {
        Context {
            event: "pull_request",
            matrix: Value::parse("{os: ubuntu-latest, python: 3.10, db: {name: lite}}").unwrap(),
            ..Context::default()
        }
    }

    #[test]
    fn a_condition_is_true_false_or_unknown() {
        for (condition, expected) in [
            ("runner.os == 'linux' && !matrix.experimental", Some(true)),
            ("${{ startsWith(matrix.os, 'windows') }}", Some(false)),
            ("matrix.python >= 3 && matrix['db'].name != ''", Some(true)),
            (
                "contains(fromJSON('[\"a\", \"lite\"]'), matrix.db.name)",
                Some(true),
            ),
            ("steps.cache.outputs.cache-hit != 'true'", Some(true)),
            ("github.actor == 'me'", None),
            ("github.actor == 'me' && failure()", Some(false)),
            (
                "github.actor == 'me' || (github.event_name != 'push')",
                Some(true),
            ),
            ("matrix.os ==", None),
            ("contains(", None),
            (&"(".repeat(100_000), None),
        ] {
            let truth = context().holds(&Value::Text(condition.into()));
            assert_eq!(truth, expected, "{condition}");
        }
    }

    #[test]
    fn an_unknown_expression_stays_in_the_text() {
        let text =
            "${{ matrix.python }} ${{ matrix.x || format('{0}''s', 'it') }} ${{ secrets.A }}";
        assert_eq!(context().fill_in(text), "3.10 it's ${{ secrets.A }}");
    }
}
