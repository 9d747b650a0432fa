//! The answer of a rule that may need more runs before it can decide.

use crate::evidence::request::{Purpose, TreeKind};
use crate::evidence::suite::Case;

/// A rule's decision about one case, or what it has to see first.
pub enum Step<'a, Decision> {
    Done(Decision),
    Need(Need<'a>),
}

/// The runs that a rule needs for one case.
pub struct Need<'a> {
    pub tree: TreeKind,
    pub purpose: Purpose,
    /// This is the case as the full run with the same version of the tests reported it.
    pub case: &'a Case,
    pub times: usize,
}

impl<'a, Decision> Step<'a, Decision> {
    /// Asks for `times` runs of `case` without the rest of the suite.
    pub fn repeat_alone(tree: TreeKind, case: &'a Case, times: usize) -> Self {
        Self::Need(Need {
            tree,
            purpose: Purpose::RepeatAlone,
            case,
            times,
        })
    }

    /// Asks for one run of many tests, on account of `case`.
    pub fn run_once(tree: TreeKind, purpose: Purpose, case: &'a Case) -> Self {
        Self::Need(Need {
            tree,
            purpose,
            case,
            times: 1,
        })
    }

    /// Converts the decision, if there is one.
    pub fn map<Other>(self, convert: impl FnOnce(Decision) -> Other) -> Step<'a, Other> {
        match self {
            Self::Done(decision) => Step::Done(convert(decision)),
            Self::Need(need) => Step::Need(need),
        }
    }

    pub fn need(&self) -> Option<&Need<'a>> {
        match self {
            Self::Done(_) => None,
            Self::Need(need) => Some(need),
        }
    }
}
