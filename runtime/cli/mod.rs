//! The command line. It is the only code that prints or reads the environment.
//!
//! `arguments.rs` lists the commands. Each command has a file or a folder of its name, with its
//! flags and the code that carries it out. The other files hold what several commands share.
//!
//! clap makes `--help` from doc comments, and the names of flags and values from field names. So
//! in a type that derives from clap, a comment for programmers starts with `//`.

mod arguments;
mod ci_reports;
mod completions;
mod demo;
mod doctor;
mod eval;
mod flag_groups;
mod follow_up;
mod hook;
mod init;
mod labels;
mod locate;
mod logging;
mod mcp;
mod outcome;
mod process;
mod progress;
mod run;
mod runs;
mod serve;
mod service;
mod signals;
mod skills;
mod subject;
mod take_order;
mod terminal;
mod test;
mod verify;
mod worker;

use std::process::ExitCode;

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use process::Process;
use signals::TIME_TO_STOP;
use terminal::{OutputOptions, Terminal};
use tokio::runtime::Builder;

use crate::failure::FailureKind;
use crate::sandbox;
use crate::secret::Redactor;

/// Parses the command line, carries the command out, and returns its exit status.
pub fn main() -> ExitCode {
    if is_sandbox_supervisor() {
        return sandbox::supervisor_main();
    }
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(error) => return report_parse_error(&error),
    };

    let options = OutputOptions {
        json: arguments.json,
        verbose: arguments.verbose,
        logs_json: arguments.log_format == "json",
    };
    logging::start(options, arguments.command.is_service());
    let mut terminal = Terminal::new(options);

    match dispatch(arguments.command, &mut terminal) {
        Ok(exit_code) => exit_code,
        Err(error) => outcome::report(&outcome::of_error(&error), &terminal),
    }
}

/// Whether the sandbox has started this executable to supervise one of its commands.
fn is_sandbox_supervisor() -> bool {
    let first_argument = std::env::args_os().nth(1);
    first_argument.is_some_and(|argument| argument == sandbox::SUPERVISOR_ARGUMENT)
}

/// Prints what clap has to say, which may also be the help or the version.
fn report_parse_error(error: &clap::Error) -> ExitCode {
    let is_wrong_usage = error.use_stderr();
    // An agent takes the exit status for wrong usage as an order to go on.
    if is_wrong_usage && is_stop_hook() {
        let _ = error.print();
        let answer = hook::answer_to_wrong_usage(&usage_problem(error));
        terminal::write_json(&answer, &Redactor::default());
        return ExitCode::SUCCESS;
    }

    let wants_json = std::env::args_os().any(|argument| argument == "--json");
    if !(is_wrong_usage && wants_json) {
        error.exit();
    }

    // `--json` promises an object on stdout, even if the other arguments make no sense.
    let _ = error.print();
    let message = usage_problem(error);
    let outcome = outcome::of_error(&FailureKind::Usage.error(message, "See `patchproof --help`."));
    terminal::write_json(&outcome, &Redactor::default());
    outcome::exit_code(&outcome)
}

/// Returns whether the command line is that of `hook stop`, even if it cannot be parsed.
fn is_stop_hook() -> bool {
    let matches = Arguments::command().ignore_errors(true).try_get_matches();
    matches.is_ok_and(|matches| {
        let hook = matches.subcommand_matches("hook");
        hook.is_some_and(|hook| hook.subcommand_name() == Some("stop"))
    })
}

/// Returns what is wrong with the arguments, without clap's summary of the usage.
fn usage_problem(error: &clap::Error) -> String {
    let full_text = error.render().to_string();
    let first_paragraph = full_text.split("\n\n").next().unwrap_or_default();
    first_paragraph.replace("error: ", "")
}

fn dispatch(command: Command, terminal: &mut Terminal) -> Result<ExitCode> {
    let report_options = (!command.is_service()).then_some(terminal.options);
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    let result = Process::start(&runtime, report_options)
        .and_then(|process| carry_out(command, &process, terminal));
    // Dropping the runtime would wait for a read of stdin, which may never end.
    runtime.shutdown_timeout(TIME_TO_STOP);
    result
}

fn carry_out(command: Command, process: &Process, terminal: &mut Terminal) -> Result<ExitCode> {
    match command {
        Command::Run(arguments) => run::run(*arguments, process, terminal),
        Command::Verify(arguments) => verify::run(*arguments, process, terminal),
        Command::Hook(arguments) => hook::run(arguments, process, terminal),
        Command::Mcp(arguments) => mcp::run(arguments, process),
        Command::Test(arguments) => test::run(arguments, process, terminal),
        Command::Init(arguments) => init::run(arguments, process, terminal),
        Command::Locate(arguments) => locate::run(arguments, process, terminal),
        Command::FollowUp(arguments) => follow_up::run(*arguments, process, terminal),
        Command::Runs(arguments) => runs::run(*arguments, process, terminal),
        Command::Serve(arguments) => serve::run(*arguments, process, terminal),
        Command::Worker(arguments) => worker::run(&arguments, process, terminal),
        Command::TakeOrder => Ok(take_order::run(process, terminal)),
        Command::Skills(arguments) => skills::run(arguments, process, terminal),
        Command::Doctor(arguments) => doctor::run(arguments, process, terminal),
        Command::Demo(arguments) => demo::run(arguments, process, terminal),
        Command::Eval(arguments) => eval::run(*arguments, process, terminal),
        Command::Completions { shell } => Ok(completions::run(shell, terminal)),
    }
}
