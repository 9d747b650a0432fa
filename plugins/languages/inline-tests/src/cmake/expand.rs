//! Rewrites a CMake script without its variables, loops and functions, so that the names of its
//! programs and their sources can be read. It takes every branch of an `if`.

use std::collections::BTreeMap;

use super::command::{Command, commands};

/// A script may call a function from itself, or double a list in a loop.
const MAX_DEPTH: usize = 8;
const MAX_BYTES: usize = 1 << 20;

struct Expansion<'a> {
    /// The items of a list are separated by spaces.
    variables: BTreeMap<String, String>,
    /// Each function has the command that opens it, and its body.
    functions: BTreeMap<String, (&'a Command<'a>, &'a [Command<'a>])>,
    output: String,
}

/// Returns the calls that `script` makes. `way_to_root` leads from its folder to the project's.
pub fn expand(script: &str, way_to_root: &str) -> String {
    let commands = commands(script);
    let folders = [
        ("CMAKE_CURRENT_SOURCE_DIR", "."),
        ("CMAKE_CURRENT_LIST_DIR", "."),
        ("CMAKE_SOURCE_DIR", way_to_root),
        ("PROJECT_SOURCE_DIR", way_to_root),
    ];
    let mut expansion = Expansion {
        variables: folders.map(|(name, it)| (name.into(), it.into())).into(),
        functions: BTreeMap::new(),
        output: String::new(),
    };
    expansion.run(&commands, 0);
    expansion.output
}

impl<'a> Expansion<'a> {
    fn run(&mut self, mut commands: &'a [Command<'a>], depth: usize) {
        while let [command, rest @ ..] = commands
            && depth < MAX_DEPTH
            && self.output.len() < MAX_BYTES
        {
            let arguments = self.substitute(&command.arguments.join(" "));
            self.output += &format!("{}({arguments})\n", command.name);
            let words: Vec<&str> = arguments
                .split([' ', ';'])
                .filter(|it| !it.is_empty())
                .collect();

            let body = body_of(command, rest);
            commands = &rest[body.len()..];
            match (command.name.as_str(), words.as_slice()) {
                ("project", [name, ..]) => self.set("PROJECT_NAME", &[name]),
                ("set", [name, items @ ..]) => self.set(name, items),
                ("list", ["APPEND", name, items @ ..]) => {
                    let old_items = self.variables.remove(*name).unwrap_or_default();
                    self.set(name, &[&old_items, &items.join(" ")]);
                }
                ("function" | "macro", [name, ..]) => {
                    self.functions.insert(name.to_lowercase(), (command, body));
                }
                ("foreach", [name, items @ ..]) => {
                    for item in self.loop_items(items).split_whitespace() {
                        self.set(name, &[item]);
                        self.run(body, depth + 1);
                    }
                }
                (name, _) => self.call(name, &words, depth),
            }
        }
    }

    fn call(&mut self, name: &str, arguments: &[&str], depth: usize) {
        let Some(&(opening, body)) = self.functions.get(name) else {
            return;
        };
        let parameters = opening.arguments.get(1..).unwrap_or_default();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            self.set(parameter, &[argument]);
        }
        self.set(
            "ARGN",
            arguments.get(parameters.len()..).unwrap_or_default(),
        );
        self.run(body, depth + 1);
    }

    fn set(&mut self, name: &str, items: &[&str]) {
        self.variables.insert(name.into(), items.join(" "));
    }

    fn loop_items(&self, words: &[&str]) -> String {
        match words {
            ["IN", "LISTS", names @ ..] => {
                let references: String = names.iter().map(|it| format!("${{{it}}} ")).collect();
                self.substitute(&references).replace(';', " ")
            }
            ["IN", "ITEMS", items @ ..] | items => items.join(" "),
        }
    }

    /// A reference to a variable that the script does not set stays as it is.
    fn substitute(&self, text: &str) -> String {
        let mut parts = text.split("${");
        let mut result = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let (name, rest) = part.split_once('}').unwrap_or_default();
            match self.variables.get(name) {
                Some(value) if result.len() < MAX_BYTES => result.extend([value, rest]),
                _ => result.extend(["${", part]),
            }
        }
        result
    }
}

/// Returns the commands inside the loop or the function that `opening` starts, if it starts one.
fn body_of<'a>(opening: &Command, rest: &'a [Command<'a>]) -> &'a [Command<'a>] {
    if !matches!(opening.name.as_str(), "foreach" | "function" | "macro") {
        return &[];
    }
    let mut depth = 1;
    let length = rest.iter().position(|command| {
        depth += i32::from(command.name == opening.name);
        depth -= i32::from(command.name.strip_prefix("end") == Some(&opening.name));
        depth == 0
    });
    &rest[..length.unwrap_or(rest.len())]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_that_would_never_end_is_cut_short() {
        let script = "set(a x)\nmacro(f)\nset(a ${a} ${a} ${a})\nf()\nf()\nf()\nendmacro()\nf()";

        assert!(expand(script, ".").len() < 4 * MAX_BYTES);
    }
}
