//! Makes the answer to `mutations.mutate` from a tree-sitter query.
//!
//! | Capture | Meaning |
//! |---|---|
//! | `@operator` | It is swapped for a related one, such as `<` for `<=`. |
//! | `@condition` | It becomes false, so that its branch is never taken. |
//! | `@negation` | This `!` or `not` is removed. |
//! | `@boolean` | It is flipped. |
//! | `@number` | An integer grows by one. |
//! | `@statement` | It is dropped. With `@target` and `@value`, only if the value reads the target. |
//! | `@skip` | Nothing in it is mutated. |
//! | `@call`, `@callee`, `@arguments` | A call that logs is skipped, and so are an error's arguments. |
//! | `@guard`, `@body` | The guard is skipped if all of the body is. |

use std::ops::Range;

use crate::captures::{self, Match, contains};
use crate::mutations_bindings::exports::patchproof::skill::mutations::{Mutation, Span};

/// Each row has an operator and its replacement. A test that misses a boundary is the commonest gap.
const BOUNDARIES_AND_LOGIC: &[(&str, &str)] = &[
    ("<", "<="),
    ("<=", "<"),
    (">", ">="),
    (">=", ">"),
    ("&&", "||"),
    ("||", "&&"),
    ("and", "or"),
    ("or", "and"),
];
const OTHER_OPERATORS: &[(&str, &str)] = &[
    ("==", "!="),
    ("!=", "=="),
    ("===", "!=="),
    ("!==", "==="),
    ("is", "is not"),
    ("is not", "is"),
    ("in", "not in"),
    ("not in", "in"),
    ("??", "&&"),
    ("+", "-"),
    ("-", "+"),
    ("*", "/"),
    ("/", "*"),
    ("//", "*"),
    ("%", "*"),
    ("+=", "-="),
    ("-=", "+="),
    ("*=", "/="),
    ("/=", "*="),
    ("<<", ">>"),
    (">>", "<<"),
    ("&", "|"),
    ("|", "&"),
];
const BOOLEANS: &[(&str, &str)] = &[
    ("true", "false"),
    ("false", "true"),
    ("True", "False"),
    ("False", "True"),
];

// These lists have their names in lower case, separated by spaces.
const LOGGERS: &str = "log logging console warnings slog klog glog logrus zap tracing stderr";
const LOGGING_FUNCTIONS: &str = "print println printf eprint eprintln pprint fprintf fprintln dbg \
    debug debugf infof warn warnf warning logf printstacktrace";
/// A method with one of these names may do something else, as `matrix.trace()` does.
const BARE_LOGGING_FUNCTIONS: &str = "info trace";
const MESSAGE_FUNCTIONS: &str = "errorf wrapf panic expect context with_context";

/// What differs between languages in making mutations.
#[derive(Clone, Copy)]
pub struct Rules {
    /// This names one of the host's grammars.
    pub grammar: &'static str,
    /// This has the captures that the module's documentation lists.
    pub query: &'static str,
    /// This replaces a condition, with `{}` standing for the old one.
    pub false_condition: &'static str,
    /// This replaces a statement on one line.
    pub empty_statement: &'static str,
    /// If the language has such a thing, this goes before a longer statement to keep it from running.
    pub never_prefix: Option<&'static str>,
    /// If the build may leave the file's code out, this is an expression that cannot be compiled.
    pub unbuildable: Option<&'static str>,
}

impl Rules {
    /// Returns the mutations that start within `changed`, with the most telling kinds first.
    pub fn mutate(&self, text: &str, changed: &[Span]) -> Result<Vec<Mutation>, String> {
        let matches = captures::find(self.grammar, text, self.query)?;
        let skipped = skipped_ranges(text, &matches);
        let is_wanted = |range: &Range<usize>| {
            let start = range.start as u32;
            // A statement is skipped along with the call that is all of it.
            let length = slice(text, range).trim_end_matches(';').len();
            let code = range.start..range.start + length;
            changed
                .iter()
                .any(|span| span.start <= start && start < span.end)
                && !skipped.iter().any(|skip| contains(skip, &code))
        };
        let wanted = |name| {
            captures::ranges(&matches, name)
                .into_iter()
                .filter(&is_wanted)
        };

        let swap =
            |table| wanted("operator").filter_map(move |range| self.swap(text, range, table));
        let mut mutations: Vec<Mutation> = swap(BOUNDARIES_AND_LOGIC).collect();
        for range in wanted("condition") {
            let replacement = self.false_condition.replace("{}", slice(text, &range));
            mutations.push(self.mutation(range, replacement, "{}"));
        }
        mutations.extend(swap(OTHER_OPERATORS));
        for range in wanted("negation") {
            let rest = text.get(range.end..).unwrap_or_default();
            let spaces = rest.len() - rest.trim_start_matches(' ').len();
            mutations.push(self.mutation(range.start..range.end + spaces, String::new(), "{} + "));
        }
        for range in wanted("boolean") {
            let flipped = look_up(BOOLEANS, slice(text, &range));
            mutations.extend(flipped.map(|flipped| self.mutation(range, flipped.into(), "{}")));
        }
        for range in wanted("number") {
            if let Ok(number) = slice(text, &range).replace('_', "").parse::<u32>() {
                mutations.push(self.mutation(range, (u64::from(number) + 1).to_string(), "{}"));
            }
        }
        let statements = matches
            .iter()
            .filter_map(|found| droppable_statement(text, found));
        for range in statements.filter(&is_wanted) {
            mutations.extend(self.drop_statement(text, range));
        }

        mutations.retain(|mutation| {
            let old_text = slice(
                text,
                &(mutation.span.start as usize..mutation.span.end as usize),
            );
            !old_text.contains('\n') && old_text != mutation.replacement
        });
        Ok(mutations)
    }

    fn swap(&self, text: &str, range: Range<usize>, table: &Swaps) -> Option<Mutation> {
        let operator = slice(text, &range);
        let replacement = look_up(table, operator)?;

        // Arithmetic on a string joins or formats it. Any other operator there is a mere type error.
        let quotes = ['"', '\'', '`'];
        let touches_string = text.get(..range.start)?.trim_end().ends_with(quotes)
            || text.get(range.end..)?.trim_start().starts_with(quotes);
        if touches_string && matches!(operator, "+" | "+=" | "%" | "*" | "/") {
            return None;
        }
        Some(self.mutation(range, replacement.into(), &format!("{operator} {{}} +")))
    }

    fn drop_statement(&self, text: &str, range: Range<usize>) -> Option<Mutation> {
        if slice(text, &range).contains('\n') {
            let prefix = self.never_prefix?;
            return Some(self.mutation(range.start..range.start, prefix.into(), "{}; "));
        }
        Some(self.mutation(range, self.empty_statement.into(), "{};"))
    }

    /// `probe` is code that fits in `range`, with `{}` standing for an expression.
    fn mutation(&self, range: Range<usize>, replacement: String, probe: &str) -> Mutation {
        Mutation {
            span: Span {
                start: range.start as u32,
                end: range.end as u32,
            },
            replacement,
            probe: self
                .unbuildable
                .map(|expression| probe.replace("{}", expression)),
        }
    }
}

type Swaps = [(&'static str, &'static str)];

fn look_up(table: &Swaps, old: &str) -> Option<&'static str> {
    table
        .iter()
        .find(|(from, _)| *from == old)
        .map(|(_, to)| *to)
}

fn slice<'a>(text: &'a str, range: &Range<usize>) -> &'a str {
    text.get(range.clone()).unwrap_or_default()
}

/// Dropping the first assignment to a variable only leaves it undefined, which tells nothing.
fn droppable_statement(text: &str, found: &Match) -> Option<Range<usize>> {
    if let Some(target) = found.range("target")
        && let Some(value) = found.range("value")
    {
        let mut words = slice(text, &value).split(|c: char| !c.is_alphanumeric() && c != '_');
        words.find(|word| *word == slice(text, &target))?;
    }
    found.range("statement")
}

/// Returns the code that no test is expected to pin down.
fn skipped_ranges(text: &str, matches: &[Match]) -> Vec<Range<usize>> {
    let mut skipped = captures::ranges(matches, "skip");
    for found in matches {
        let Some(callee) = found.range("callee") else {
            continue;
        };
        let callee = slice(text, &callee).to_lowercase();
        if is_logging(&callee) {
            skipped.extend(found.range("call"));
        } else if takes_message(&callee) {
            skipped.extend(found.range("arguments"));
        }
    }
    skipped.sort_by_key(|range| range.start);

    let idle_guard = |found: &Match| {
        let rest = captures::text_without(text, &found.range("body")?, &skipped);
        found
            .range("guard")
            .filter(|_| !rest.contains(char::is_alphanumeric))
    };
    let guards: Vec<_> = matches.iter().filter_map(idle_guard).collect();
    skipped.extend(guards);
    skipped
}

/// Splits `self._log.with(a).info` into `self`, `log`, `with` and `info`.
fn names_in(callee: &str) -> Vec<&str> {
    let parts = callee.split(['.', ':']).filter(|part| !part.is_empty());
    let names = parts.map(|part| part.split('(').next().unwrap_or_default());
    names
        .map(|name| name.trim().trim_matches(['_', '#', '?']))
        .collect()
}

fn is_listed(list: &str, name: &str) -> bool {
    list.split_whitespace().any(|listed| listed == name)
}

fn is_logging(callee: &str) -> bool {
    let names = names_in(callee);
    let Some((function, receivers)) = names.split_last() else {
        return false;
    };
    let is_logger = |name: &&str| {
        is_listed(LOGGERS, name) || name.ends_with("logger") || name.ends_with("_log")
    };

    receivers.iter().any(is_logger)
        || is_listed(LOGGING_FUNCTIONS, function)
        || (receivers.is_empty() && is_listed(BARE_LOGGING_FUNCTIONS, function))
}

fn takes_message(callee: &str) -> bool {
    let function = names_in(callee).pop().unwrap_or_default();
    callee.starts_with("errors.new")
        || is_listed(MESSAGE_FUNCTIONS, function)
        || ["error", "exception", "warning"]
            .iter()
            .any(|end| function.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logging_is_told_from_other_calls() {
        let logging = [
            "self._log.info",
            "logging.getlogger(x).error",
            "tracing::event",
            "print",
        ];
        for callee in logging {
            assert!(is_logging(callee), "{callee}");
        }
        for callee in [
            "math.log",
            "log",
            "matrix.trace",
            "catalog.add",
            "parse(log).first",
            "",
        ] {
            assert!(!is_logging(callee), "{callee}");
        }
    }
}
