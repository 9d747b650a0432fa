//! Handles what Pest does otherwise than PHPUnit. Its tests are closures, and its report names
//! every test in words.

use std::collections::BTreeMap;

use patchproof_sdk::junit::TestCase;
use patchproof_sdk::runner::{Case, Definition};
use patchproof_sdk::{path, repo, syntax};

use crate::trees::read_composer_file;

/// A whole statement is one test, so that calls such as `->with(...)` belong to it.
const STATEMENTS_QUERY: &str = r#"
    ((expression_statement) @statement (#match? @statement "^(describe|it|test)\\s*\\("))"#;
/// These flags stop early, leave tests out, measure coverage or change the report's format.
const UNWANTED_FLAGS: &[&str] = &[
    "--bail",
    "--coverage",
    "--dirty",
    "--min",
    "--parallel",
    "--processes",
    "--retry",
    "-p",
];

/// Pest's test files abort under plain PHPUnit. A plugin of Pest requires Pest in turn.
pub fn is_used(root: &str) -> bool {
    let composer = read_composer_file(root);
    let tables = ["require", "require-dev"].map(|key| composer[key].as_object());
    let mut packages = tables.into_iter().flatten().flat_map(|table| table.keys());
    packages.any(|package| package.starts_with("pestphp/pest"))
}

pub fn is_unwanted_flag(argument: &str) -> bool {
    let flag = argument.split('=').next().unwrap_or(argument);
    UNWANTED_FLAGS.contains(&flag)
}

/// Returns the tests in `source`, under the names that Pest reports.
pub fn find_tests(source: &str) -> Vec<Definition> {
    let matches = syntax::query("php", source, STATEMENTS_QUERY).unwrap_or_default();
    let mut statements: Vec<_> = matches.into_iter().flatten().collect();
    statements.sort_by_key(|statement| statement.start);

    let mut tests = Vec::new();
    let mut groups: Vec<Definition> = Vec::new();
    for statement in statements {
        groups.retain(|group| group.end > statement.start);
        let text = source.get(statement.start as usize..statement.end as usize);
        let Some((function, title)) = text.and_then(function_and_title) else {
            continue;
        };
        let prefix = groups.last().map_or("", |group| &group.name);
        let definition = |name| Definition {
            name,
            start: statement.start,
            end: statement.end,
        };
        match function {
            "describe" => groups.push(definition(format!("{prefix}`{title}` → "))),
            "it" => tests.push(definition(format!("{prefix}it {title}"))),
            _ => tests.push(definition(format!("{prefix}{title}"))),
        }
    }
    tests
}

/// Reads a call such as `it('adds', ...)`. Returns `None` if its first argument is no string.
fn function_and_title(call: &str) -> Option<(&str, String)> {
    let (function, arguments) = call.split_once('(')?;
    let mut characters = arguments.trim_start().chars().peekable();
    let quote = characters.next().filter(|c| matches!(c, '\'' | '"'))?;

    let mut title = String::new();
    loop {
        match characters.next()? {
            '\\' => {
                let escaped = characters.next_if(|c| *c == quote || *c == '\\');
                title.push(escaped.unwrap_or('\\'));
            }
            character if character == quote => return Some((function.trim_end(), title)),
            character => title.push(character),
        }
    }
}

/// Pest 2 and later put a test's name after its file. Pest 1 writes what PHPUnit does.
pub fn has_written(test_case: &TestCase) -> bool {
    test_case.file.ends_with(&format!("::{}", test_case.name))
}

/// Removes the row from a name such as `testAdds with data set #0`.
pub fn without_data_set(name: &str) -> &str {
    name.split(" with data set ").next().unwrap_or(name)
}

/// Finds the PHPUnit classes that Pest runs, for which its report gives neither file nor method.
pub struct Classes<'a> {
    root: &'a str,
    by_name: BTreeMap<String, Class>,
}

#[derive(Default)]
struct Class {
    file: String,
    methods: Vec<String>,
}

impl<'a> Classes<'a> {
    pub fn new(root: &'a str) -> Self {
        Self {
            root,
            by_name: BTreeMap::new(),
        }
    }

    /// Makes the case for an element that Pest [has written](has_written).
    pub fn read_case(&mut self, test_case: &TestCase) -> Case {
        let TestCase {
            class,
            name,
            message,
            ..
        } = test_case;
        let place = test_case.file.split("::").next().unwrap_or_default();
        let mut case = Case {
            id: format!("{class}::{name}"),
            file: path::join(self.root, place),
            name: without_data_set(name).to_owned(),
            outcome: test_case.outcome,
            // Nothing separates the test's name from the cause.
            message: message.strip_prefix(name).unwrap_or(message).to_owned(),
        };

        if !place.ends_with(".php") {
            let entry = self.by_name.entry(class.clone());
            let class = entry.or_insert_with(|| read_class(self.root, class));
            case.file = class.file.clone();
            if let Some(method) = class.method_for(&case.name) {
                case.name = method.clone();
            }
        }
        case
    }
}

impl Class {
    /// Finds `testAddsNumbers` or `adds_numbers` for the words `Adds numbers`.
    fn method_for(&self, words: &str) -> Option<&String> {
        let wanted = letters_and_digits(words);
        let find = |wanted: String| {
            let mut methods = self.methods.iter();
            methods.find(|method| letters_and_digits(method) == wanted)
        };
        find(format!("test{wanted}")).or_else(|| find(wanted))
    }
}

fn letters_and_digits(text: &str) -> String {
    text.replace(|c: char| !c.is_alphanumeric(), "")
        .to_lowercase()
}

/// Reads a class such as `Tests.Unit.SumTest` from the file whose path is most like that name.
fn read_class(root: &str, dotted_name: &str) -> Class {
    let short_name = dotted_name.rsplit('.').next().unwrap_or_default();
    let files = repo::find(root, &[&format!("**/{short_name}.php")]);
    let shared_folder_count = |file: &String| {
        let folders = file.rsplit('/').zip(dotted_name.rsplit('.')).skip(1);
        let shared = folders.take_while(|(folder, part)| folder.eq_ignore_ascii_case(part));
        shared.count()
    };
    let Some(file) = files.into_iter().max_by_key(shared_folder_count) else {
        return Class::default();
    };

    let source = repo::text("", &file).unwrap_or_default();
    let declarations = source.split("function ").skip(1);
    let methods = declarations.filter_map(|rest| Some(rest.split_once('(')?.0.trim().to_owned()));
    Class {
        file,
        methods: methods.collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_is_the_first_string_with_its_escapes_resolved() {
        for (call, expected) in [
            (
                r"it('can\'t use App\Sum', fn () => 1);",
                Some(r"can't use App\Sum"),
            ),
            ("test (\n\"it's 'fine'\");", Some("it's 'fine'")),
            ("test($title);", None),
            ("test('cut", None),
        ] {
            let title = function_and_title(call).map(|(_, title)| title);
            assert_eq!(title.as_deref(), expected);
        }
    }
}
