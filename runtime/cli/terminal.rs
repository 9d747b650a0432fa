//! Writes to the user: colour and a live status line on a terminal, and plain lines anywhere else.
//!
//! A command's result goes to stdout, and everything else goes to stderr. Errors in writing are
//! ignored, because a closed pipe is no reason to stop a run.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::json;

use crate::network::Interrupt;
use crate::secret::Redactor;

const INTERRUPT_CHECK_INTERVAL: Duration = Duration::from_millis(50);
const SPINNER_INTERVAL: Duration = Duration::from_millis(100);

/// The flags that decide the form of the output.
#[derive(Clone, Copy)]
pub struct OutputOptions {
    /// Whether the result on stdout is one JSON object.
    pub json: bool,
    pub verbose: bool,
    /// Whether each line on stderr is a JSON object.
    pub logs_json: bool,
}

/// The kind of a message, which decides its colour and weight.
#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Quiet,
    Heading,
    Good,
    Notice,
    Bad,
}

impl Tone {
    /// Chooses the tone for one line of a unified diff.
    pub fn of_diff_line(line: &str) -> Self {
        if line.starts_with("+++ ") || line.starts_with("--- ") {
            return Self::Heading;
        }
        match line.chars().next() {
            Some('+') => Self::Good,
            Some('-') => Self::Bad,
            Some(' ') => Self::Plain,
            _ => Self::Quiet,
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Quiet => Style::new().dimmed(),
            Self::Heading => Style::new().bold(),
            Self::Good => AnsiColor::Green.on_default(),
            Self::Notice => AnsiColor::Yellow.on_default(),
            Self::Bad => AnsiColor::Red.on_default(),
        }
    }
}

/// The process's standard streams. Credentials are masked in all that is written through this.
pub struct Terminal {
    pub options: OutputOptions,
    /// It knows no credentials until the settings have been loaded.
    pub redactor: Redactor,
    started: Instant,
    status_line: ProgressBar,
}

impl Terminal {
    pub fn new(options: OutputOptions) -> Self {
        let shows_status = io::stderr().is_terminal() && !options.verbose && !options.logs_json;
        let status_line = if shows_status {
            let style = ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            ProgressBar::new_spinner().with_style(style)
        } else {
            ProgressBar::hidden()
        };
        Self {
            options,
            redactor: Redactor::default(),
            started: Instant::now(),
            status_line,
        }
    }

    /// The time since the command began.
    pub fn elapsed_seconds(&self) -> f64 {
        self.started.elapsed().as_secs_f64()
    }

    /// Writes a line of the result to stdout.
    pub fn print(&self, tone: Tone, text: &str) {
        let _ = anstream::stdout().write_all(self.render(tone, text).as_bytes());
    }

    /// Writes a unified diff to stdout, in colour.
    pub fn print_diff(&self, diff: &str) {
        for line in diff.lines() {
            self.print(Tone::of_diff_line(line), line);
        }
    }

    /// Writes the whole result to stdout as one line of JSON.
    pub fn print_json(&self, result: &impl Serialize) {
        write_json(result, &self.redactor);
    }

    /// Writes a line that is not part of the result, such as progress, to stderr.
    pub fn eprint(&self, tone: Tone, text: &str) {
        if self.options.logs_json {
            let text = self.printable(text.trim());
            match tone {
                Tone::Notice => tracing::warn!("{text}"),
                _ => tracing::info!("{text}"),
            }
        } else {
            self.status_line.suspend(|| {
                let _ = anstream::stderr().write_all(self.render(tone, text).as_bytes());
            });
        }
    }

    pub fn warn(&self, warning: impl Display) {
        self.eprint(Tone::Notice, &format!("warning: {warning}"));
    }

    /// Asks a question, and returns whether the user said yes. Ctrl-C counts as a no.
    pub fn ask(&self, question: &str, interrupt: &Interrupt) -> bool {
        self.eprint(Tone::Heading, &format!("{question} [y/N]"));
        let answer = read_line_unless_interrupted(interrupt).unwrap_or_default();
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
    }

    /// Replaces the text beside the spinner, if there is one.
    pub fn set_status(&self, text: &str) {
        if !self.status_line.is_hidden() {
            self.status_line.set_message(self.printable(text));
            self.status_line.enable_steady_tick(SPINNER_INTERVAL);
        }
    }

    /// Removes the status line. Call this before printing a result.
    pub fn end_status(&self) {
        self.status_line.finish_and_clear();
    }

    /// Masks credentials, and replaces the characters that could redraw the screen. Text from a
    /// model or a test may hold either.
    pub fn printable(&self, text: &str) -> String {
        self.redactor
            .redact(text)
            .replace("\r\n", "\n")
            .replace(can_alter_display, "\u{fffd}")
    }

    fn render(&self, tone: Tone, text: &str) -> String {
        let style = tone.style();
        let text = self.printable(text.strip_suffix('\r').unwrap_or(text));
        format!("{style}{text}{style:#}\n")
    }
}

/// Does the work of [`Terminal::print_json`], and can be called before there is a `Terminal`.
pub fn write_json(result: &impl Serialize, redactor: &Redactor) {
    let json = serde_json::to_string(result).unwrap_or_else(|error| {
        json!({"status": "error", "reason": error.to_string()}).to_string()
    });
    let _ = writeln!(io::stdout(), "{}", redactor.redact(&json));
}

fn can_alter_display(character: char) -> bool {
    let is_control = character.is_control() && character != '\n' && character != '\t';
    let changes_text_direction =
        matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    is_control || changes_text_direction
}

fn read_line_unless_interrupted(interrupt: &Interrupt) -> Option<String> {
    // A read cannot be interrupted, so it happens on another thread.
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let line = io::stdin().lines().next().and_then(Result::ok);
        let _ = sender.send(line);
    });
    loop {
        match receiver.recv_timeout(INTERRUPT_CHECK_INTERVAL) {
            Ok(line) => return line,
            Err(RecvTimeoutError::Timeout) if !interrupt.is_raised() => {}
            Err(_) => return None,
        }
    }
}
