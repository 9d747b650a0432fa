//! Errors that a user can act on: what went wrong, and what to do next.

use std::fmt;

/// Decides a run's status and the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A flag or a setting is wrong.
    Usage,
    /// There is a reason not to start.
    Declined,
    /// The model ran out of turns or money.
    GaveUp,
    /// Something outside failed.
    Outside,
}

#[derive(Debug, Clone)]
pub struct Failure {
    pub kind: Kind,
    pub message: String,
    pub hint: Option<String>,
}

impl Kind {
    pub fn error(self, message: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
        Failure {
            kind: self,
            message: message.into(),
            hint: Some(hint.into()),
        }
        .into()
    }
}

impl Failure {
    /// Any error, with its whole chain of causes as the message.
    pub fn of(error: &anyhow::Error) -> Self {
        let inner = error.downcast_ref::<Self>();
        Self {
            kind: inner.map_or(Kind::Outside, |failure| failure.kind),
            message: format!("{error:#}"),
            hint: inner.and_then(|failure| failure.hint.clone()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// Gives the next step to an error that has none yet.
pub trait Hint<T> {
    fn hint(self, hint: &str) -> anyhow::Result<T>;
}

impl<T> Hint<T> for anyhow::Result<T> {
    fn hint(self, hint: &str) -> Self {
        self.map_err(|error| {
            if error.is::<Failure>() {
                error
            } else {
                Kind::Outside.error(format!("{error:#}"), hint)
            }
        })
    }
}
