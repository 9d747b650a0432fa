//! Follows a shell script without running it, and lists the programs that it would start.

mod expansion;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;

use patchproof_sdk::path;

use crate::call::{Call, Doubt, REPOSITORY, Variables, exists, is_known};
use crate::names::is_listed;
use syntax::{Command, Kind, Pipeline};

const MAX_COMMANDS: usize = 1000;
const MAX_LOOP_VALUES: usize = 10;
/// A script asks a question with these, and we do not know the answer.
const PROBES: &str = "which type hash grep diff cmp !";

pub struct Shell {
    pub calls: Vec<Call>,
    /// The script wrote these to `$GITHUB_ENV`.
    pub job_variables: Variables,
    /// This has the current folder and the exported variables.
    state: Call,
    unexported: Variables,
    command_count: usize,
}

impl Shell {
    /// Makes a shell that `parent` has started.
    pub fn new(parent: Call) -> Self {
        Self {
            calls: Vec::new(),
            job_variables: Variables::new(),
            state: Call {
                output: None,
                ..parent
            },
            unexported: Variables::new(),
            command_count: 0,
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        let variables = match self.state.variables.contains_key(name) {
            true => &mut self.state.variables,
            false => &mut self.unexported,
        };
        variables.insert(name.to_owned(), value.to_owned());
    }

    pub fn run(&mut self, script: &str) {
        self.list(&syntax::parse(&script.replace("\r\n", "\n")));
    }

    /// Returns whether the list succeeds, if that is known.
    fn list(&mut self, list: &[Pipeline]) -> Option<bool> {
        let mut success = Some(true);
        let mut operator = ";";
        for pipeline in list {
            let runs = match operator {
                "&&" => success,
                "||" => success.map(|success| !success),
                _ => Some(true),
            };
            match runs {
                Some(true) => success = self.pipeline(pipeline),
                Some(false) => {}
                None => self.in_doubt(Doubt::Condition, |shell| shell.pipeline(pipeline)),
            }
            operator = pipeline.ending;
        }
        success
    }

    fn in_doubt(&mut self, doubt: Doubt, work: impl FnOnce(&mut Self) -> Option<bool>) {
        let outer_doubt = self.state.doubt;
        self.state.doubt = outer_doubt.or(Some(doubt));
        work(self);
        self.state.doubt = outer_doubt;
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Option<bool> {
        let first_call = self.calls.len();
        let mut success = None;
        match pipeline.commands.as_slice() {
            [command] if pipeline.ending != "&" => success = self.command(command),
            [command, copier] if is_tee(copier) => {
                let mut redirections = command.redirections.clone();
                if let Kind::Simple(words) = &copier.kind {
                    let job_file = words.iter().find(|word| word.contains("GITHUB_ENV"));
                    redirections.extend(job_file.map(|file| (">>", *file)));
                }
                success = self.redirected(&command.kind, &redirections);
            }
            commands => {
                let doubt = match pipeline.ending {
                    "&" => Doubt::Background,
                    _ => Doubt::Pipeline,
                };
                for command in commands {
                    self.in_doubt(doubt, |shell| shell.command(command));
                }
            }
        }
        for call in &mut self.calls[first_call..] {
            call.may_fail |= pipeline.ending == "||";
        }
        success
    }

    fn command(&mut self, command: &Command) -> Option<bool> {
        self.redirected(&command.kind, &command.redirections)
    }

    fn redirected(&mut self, kind: &Kind, redirections: &[(&str, &str)]) -> Option<bool> {
        self.command_count += 1;
        if self.command_count > MAX_COMMANDS {
            return None;
        }
        let first_call = self.calls.len();
        let success = self.unredirected(kind);
        for &(operator, target) in redirections {
            let file = self.expand_value(target);
            for call in &mut self.calls[first_call..] {
                if file.contains("GITHUB_ENV") {
                    self.job_variables.extend(printed_variable(call));
                }
                if operator.starts_with('<') {
                    call.doubt.get_or_insert(Doubt::Pipeline);
                } else if matches!(operator, ">" | ">>") && !file.starts_with("/dev/") {
                    call.output = Some((operator.to_owned(), file.clone()));
                }
            }
        }
        success
    }

    fn unredirected(&mut self, kind: &Kind) -> Option<bool> {
        match kind {
            Kind::Simple(words) => return self.simple(words),
            Kind::Group(list) => return self.list(list),
            Kind::Subshell(list) => {
                let outer_state = self.state.clone();
                self.list(list);
                self.state = outer_state;
            }
            Kind::Uncertain(list) => self.in_doubt(Doubt::Condition, |shell| shell.list(list)),
            Kind::If(branches) => self.conditional(branches),
            Kind::For { header, body } => self.for_loop(header, body),
        }
        Some(true)
    }

    fn conditional(&mut self, branches: &[(Vec<Pipeline>, Vec<Pipeline>)]) {
        let outer_doubt = self.state.doubt;
        for (condition, body) in branches {
            let first_call = self.calls.len();
            let holds = self
                .list(condition)
                .filter(|_| self.calls.len() == first_call);
            if holds.is_none() {
                self.state.doubt.get_or_insert(Doubt::Condition);
            }
            if holds != Some(false) {
                self.list(body);
            }
            if holds == Some(true) {
                break;
            }
        }
        self.state.doubt = outer_doubt;
    }

    fn for_loop(&mut self, header: &[&str], body: &[Pipeline]) {
        let name = header.first().copied().unwrap_or_default();
        let values = self.expand(header.get(2..).unwrap_or_default());
        let are_plain = values
            .iter()
            .all(|value| is_known(value) && !value.contains(['*', '{']));
        if !are_plain || !(1..=MAX_LOOP_VALUES).contains(&values.len()) {
            self.in_doubt(Doubt::Condition, |shell| shell.list(body));
            return;
        }
        for value in values {
            self.set(name, &value);
            self.list(body);
        }
    }

    fn simple(&mut self, raw_words: &[&str]) -> Option<bool> {
        let assignments: Vec<_> = raw_words
            .iter()
            .map_while(|word| assignment(word))
            .collect();
        let raw_words = &raw_words[assignments.len()..];
        let mut call = self.state.clone();
        for (name, value) in assignments {
            if raw_words.is_empty() {
                self.assign(name, value);
            } else {
                call.variables
                    .insert(name.to_owned(), self.expand_value(value));
            }
        }
        call.words = self.expand(raw_words);
        let is_pattern =
            |word: &&&str| word.contains('*') && !word.contains(['\'', '"', '$', '\\', '`']);
        call.patterns = raw_words
            .iter()
            .filter(is_pattern)
            .map(|word| word.to_string())
            .collect();

        match call.program() {
            "" | ":" | "true" => {}
            "false" => return Some(false),
            "test" | "[" if !call.words[0].contains('/') => return test(&call),
            "command" if call.has("-v") => return None,
            program if is_listed(PROBES, program) => return None,
            "export" => raw_words[1..].iter().for_each(|word| self.export(word)),
            "unset" => self.state.variables.retain(|name, _| !call.has(name)),
            "cd" | "pushd" => {
                let folder = self
                    .state
                    .folder
                    .clone()
                    .map_or("$OLDPWD".into(), |folder| absolute(&folder));
                let previous = self.unexported.insert("OLDPWD".into(), folder);
                let target = call.operands().first().map(|word| word.to_string());
                self.state.folder = target.or(previous).and_then(|target| call.resolve(&target));
            }
            "popd" => self.state.folder = call.resolve(&self.expand_value("$OLDPWD")),
            _ => self.calls.push(call),
        }
        Some(true)
    }

    /// After an assignment that may or may not happen, the variable's value is unknown.
    fn assign(&mut self, name: &str, raw_value: &str) {
        let value = match self.state.doubt {
            Some(Doubt::Condition) => format!("${name}"),
            _ => self.expand_value(raw_value),
        };
        self.set(name, &value);
    }

    fn export(&mut self, word: &str) {
        let mut name = word;
        if let Some((assigned_name, value)) = assignment(word) {
            self.assign(assigned_name, value);
            name = assigned_name;
        }
        self.state
            .variables
            .extend(self.unexported.remove_entry(name));
    }

    fn expand(&self, words: &[&str]) -> Vec<String> {
        let expand_word = |word: &&str| expansion::expand(word, &|name| self.look_up(name));
        words.iter().flat_map(expand_word).collect()
    }

    fn expand_value(&self, word: &str) -> String {
        expansion::expand_value(word, &|name| self.look_up(name))
    }

    fn look_up(&self, name: &str) -> Option<String> {
        if let Some(value) = self.state.variables.get(name).or(self.unexported.get(name)) {
            return Some(value.clone());
        }
        match name.replace('"', "").as_str() {
            "PWD" | "(pwd)" => self.state.folder.as_deref().map(absolute),
            "GITHUB_WORKSPACE" | "(git rev-parse --show-toplevel)" => Some(REPOSITORY.into()),
            "(dirname $0)" | "(dirname ${BASH_SOURCE[0]})" => {
                Some(path::split(self.unexported.get("0")?).0.to_owned())
            }
            "RUNNER_OS" | "(uname)" | "(uname -s)" => Some("Linux".into()),
            "CI" | "GITHUB_ACTIONS" => Some("true".into()),
            // A script adds to these, which start empty.
            "PYTHONPATH" | "NODE_OPTIONS" | "RUSTFLAGS" | "GOFLAGS" => Some(String::new()),
            _ => None,
        }
    }
}

/// Splits a word such as `NAME=value`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let is_name = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then_some((name, value))
}

pub fn absolute(repository_path: &str) -> String {
    path::join(REPOSITORY, repository_path)
}

fn is_tee(command: &Command) -> bool {
    matches!(&command.kind, Kind::Simple(words) if words.first() == Some(&"tee"))
}

fn printed_variable(call: &Call) -> Option<(String, String)> {
    let text = call.operands().join(" ");
    let (name, value) = assignment(&text).filter(|_| call.program() == "echo")?;
    let value = if call.doubt.is_some() {
        format!("${name}")
    } else {
        value.to_owned()
    };
    Some((name.to_owned(), value))
}

/// Evaluates the simple forms of `test` and `[`.
fn test(call: &Call) -> Option<bool> {
    let arguments = call.arguments();
    let arguments = arguments.strip_suffix(&["]"]).unwrap_or(&arguments);
    if arguments
        .iter()
        .any(|word| !is_known(word) || word.contains('*'))
    {
        return None;
    }
    let is_negated = arguments.first() == Some(&"!");
    let holds = match &arguments[usize::from(is_negated)..] {
        ["-f" | "-e" | "-d", file] => exists(&call.resolve(file)?),
        ["-z", text] => text.is_empty(),
        ["-n", text] | [text] => !text.is_empty(),
        [left, "=" | "==" | "-eq", right] => left == right,
        [left, "!=" | "-ne", right] => left != right,
        _ => return None,
    };
    Some(holds != is_negated)
}
