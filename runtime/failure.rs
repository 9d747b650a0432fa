//! Errors that a user can act on, because they say what went wrong and what to do next.
//!
//! Functions return `anyhow::Error` throughout. A [`Failure`] travels inside one, and is taken out
//! again where the error is shown.

use std::fmt;

/// The category of a failure, which decides a run's status and the program's exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// A flag or a setting is wrong.
    Usage,
    /// There is a reason not to start the work, such as an issue that was moved.
    Declined,
    /// The model ran out of turns or money.
    GaveUp,
    /// Something that Patchproof depends on failed, such as the network or a provider.
    External,
}

impl FailureKind {
    /// Builds an error of this kind. `hint` tells the user what to do next.
    pub fn error(self, message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
        let failure = Failure {
            kind: self,
            message: message.into(),
            hint: Some(hint.into()),
        };
        failure.into()
    }
}

/// An error in the form in which the user sees it.
#[derive(Debug, Clone)]
pub struct Failure {
    pub kind: FailureKind,
    /// Says what went wrong.
    pub message: String,
    /// Says what the user can do about it.
    pub hint: Option<String>,
}

impl Failure {
    /// Converts any error, with its whole chain of causes as the message.
    ///
    /// An error that holds no `Failure` counts as external, and has no hint.
    pub fn from_error(error: &anyhow::Error) -> Self {
        let inner = error.downcast_ref::<Self>();
        Self {
            kind: inner.map_or(FailureKind::External, |failure| failure.kind),
            message: format!("{error:#}"),
            hint: inner.and_then(|failure| failure.hint.clone()),
        }
    }

    /// Returns the text for a failure that does not stop the work, but has `consequence`.
    pub fn as_warning(&self, consequence: &str) -> String {
        let problem = self.message.trim_end_matches('.');
        let hint = self.hint.as_deref().unwrap_or_default();
        format!("{consequence}: {problem}. {hint}")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Extends `anyhow::Result` with a way to tell the user what to do about its error.
pub trait Hint<T> {
    /// Turns the error into an external failure with `hint`. An error that is a [`Failure`] already
    /// is left alone, because the hint from nearer the cause is the more precise one.
    fn hint(self, hint: &str) -> anyhow::Result<T>;
}

impl<T> Hint<T> for anyhow::Result<T> {
    fn hint(self, hint: &str) -> Self {
        self.map_err(|error| {
            if error.is::<Failure>() {
                error
            } else {
                FailureKind::External.error(format!("{error:#}"), hint)
            }
        })
    }
}
