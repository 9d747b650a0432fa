//! The command line. It is the only code that prints or reads the environment.

mod arguments;
mod demo;
mod doctor;
mod eval;
mod locate;
mod process;
mod progress;
mod result;
mod run;
mod runs;
mod serve;
mod skills;
mod terminal;
mod test;
mod verify;
mod worker;

use std::process::ExitCode;

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use process::Process;
use terminal::{Terminal, Tone};

use crate::failure::{Failure, FailureKind};
use crate::run::Outcome;
use crate::sandbox;

pub fn main() -> ExitCode {
    if std::env::args_os()
        .nth(1)
        .is_some_and(|first| first == sandbox::SUPERVISOR_ARGUMENT)
    {
        return sandbox::supervisor_main();
    }
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) if error.use_stderr() && std::env::args_os().any(|word| word == "--json") => {
            let _ = error.print();
            let message = error
                .render()
                .to_string()
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .replace("error: ", "");
            let outcome = Outcome::of_failure(Failure::from_error(
                &FailureKind::Usage.error(message, "See `patchproof --help`."),
            ));
            result::print_json(&outcome, &Default::default());
            return result::exit_status(&outcome);
        }
        Err(error) => error.exit(),
    };

    let mut terminal = Terminal::new(
        arguments.verbose,
        arguments.log_format == "json",
        matches!(
            arguments.command,
            Command::Serve(_) | Command::Worker(_) | Command::TakeOrder
        ),
    );
    dispatch(arguments.command, arguments.json, &mut terminal).unwrap_or_else(|error| {
        result::conclude(
            &Outcome::of_failure(Failure::from_error(&error)),
            arguments.json,
            &terminal,
        )
    })
}

fn dispatch(command: Command, json: bool, terminal: &mut Terminal) -> Result<ExitCode> {
    let process = Process::start()?;
    let outcome = match command {
        Command::Run(arguments) => run::run(*arguments, &process, terminal)?,
        Command::FollowUp(arguments) => run::follow_up(*arguments, &process, terminal)?,
        Command::Runs(arguments) => return runs::run(*arguments, json, &process, terminal),
        Command::Serve(arguments) => return serve::serve(*arguments, &process, terminal),
        Command::Worker(arguments) => return worker::run(&arguments, &process, terminal),
        Command::TakeOrder => return Ok(serve::take_order(&process, terminal)),
        Command::Verify(arguments) => verify::run(arguments, &process, terminal)?,
        Command::Demo(arguments) => demo::run(arguments, &process, terminal)?,
        Command::Test(arguments) => return test::run(arguments, json, &process, terminal),
        Command::Locate(arguments) => return locate::run(arguments, json, &process, terminal),
        Command::Skills(arguments) => return skills::run(arguments, json, &process, terminal),
        Command::Eval(arguments) => return eval::run(*arguments, json, &process, terminal),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "patchproof", &mut script);
            let script = String::from_utf8_lossy(&script);
            match json {
                true => {
                    result::print_json(&serde_json::json!({"script": script}), &terminal.redactor)
                }
                false => terminal.print(Tone::Plain, &script),
            }
            return Ok(ExitCode::SUCCESS);
        }
        Command::Doctor(arguments) => return doctor::run(arguments, json, &process, terminal),
    };
    Ok(result::conclude(&outcome, json, terminal))
}
