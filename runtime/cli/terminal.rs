//! Writing to the user: colour and a live status line on a terminal, plain lines anywhere else.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::network::Interrupt;
use crate::secret::Redactor;

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Quiet,
    Heading,
    Good,
    Notice,
    Bad,
}

pub struct Terminal {
    pub verbose: bool,
    pub logs_json: bool,
    pub redactor: Redactor,
    pub started: Instant,
    status: ProgressBar,
}

impl Terminal {
    /// A service logs what it does, with the time.
    pub fn new(verbose: bool, logs_json: bool, is_service: bool) -> Self {
        let level = if verbose {
            Level::DEBUG
        } else if is_service || logs_json {
            Level::INFO
        } else {
            Level::WARN
        };
        let log = tracing_subscriber::fmt::layer().with_writer(io::stderr);
        let log = match (logs_json, is_service) {
            (true, _) => log.json().flatten_event(true).boxed(),
            (_, true) => log.with_target(false).boxed(),
            _ => log.without_time().boxed(),
        };
        // Only our own log: a dependency's may show request headers.
        let _ = tracing_subscriber::registry()
            .with(log)
            .with(Targets::new().with_target("patchproof", level))
            .try_init();

        let mut status = ProgressBar::hidden();
        if io::stderr().is_terminal() && !verbose && !logs_json {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}");
            status = ProgressBar::new_spinner()
                .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        }
        Self {
            verbose,
            logs_json,
            redactor: Redactor::default(),
            started: Instant::now(),
            status,
        }
    }

    /// Progress, on stderr.
    pub fn say(&self, tone: Tone, text: &str) {
        if self.logs_json {
            let text = self.printable(text.trim());
            return match tone {
                Tone::Notice => tracing::warn!("{text}"),
                _ => tracing::info!("{text}"),
            };
        }
        // A closed pipe is no reason to stop a run.
        self.status
            .suspend(|| drop(anstream::stderr().write_all(self.render(tone, text).as_bytes())));
    }

    /// The result, on stdout.
    pub fn print(&self, tone: Tone, text: &str) {
        let _ = anstream::stdout().write_all(self.render(tone, text).as_bytes());
    }

    /// Anything but a yes is a no.
    pub fn ask(&self, question: &str, interrupt: &Interrupt) -> bool {
        self.say(Tone::Heading, &format!("{question} [y/N]"));
        // A read cannot be interrupted, so it gets a thread of its own.
        let (sender, answer) = mpsc::channel();
        std::thread::spawn(move || {
            sender.send(
                io::stdin()
                    .lines()
                    .next()
                    .and_then(Result::ok)
                    .unwrap_or_default(),
            )
        });
        loop {
            match answer.recv_timeout(Duration::from_millis(50)) {
                Ok(answer) => return ["y", "yes"].contains(&answer.trim().to_lowercase().as_str()),
                Err(RecvTimeoutError::Timeout) if !interrupt.is_raised() => {}
                Err(_) => return false,
            }
        }
    }

    pub fn set_status(&self, text: &str) {
        if !self.status.is_hidden() {
            self.status.set_message(self.printable(text));
            self.status.enable_steady_tick(Duration::from_millis(100));
        }
    }

    pub fn end_status(&self) {
        self.status.finish_and_clear();
    }

    /// Text from a model or a test may hold escape sequences, which could redraw the screen.
    pub fn printable(&self, text: &str) -> String {
        let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let text = self.redactor.redact(text).replace("\r\n", "\n");
        text.replace(
            |c: char| (c.is_control() && c != '\n' && c != '\t') || reorders(c),
            "\u{fffd}",
        )
    }

    fn render(&self, tone: Tone, text: &str) -> String {
        let style = match tone {
            Tone::Plain => Style::new(),
            Tone::Quiet => Style::new().dimmed(),
            Tone::Heading => Style::new().bold(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Notice => AnsiColor::Yellow.on_default(),
            Tone::Bad => AnsiColor::Red.on_default(),
        };
        format!(
            "{style}{}{style:#}\n",
            self.printable(text.strip_suffix('\r').unwrap_or(text))
        )
    }
}

pub fn diff_tone(line: &str) -> Tone {
    match line.as_bytes() {
        [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] => Tone::Heading,
        [b'+', ..] => Tone::Good,
        [b'-', ..] => Tone::Bad,
        [b' ', ..] => Tone::Plain,
        _ => Tone::Quiet,
    }
}
