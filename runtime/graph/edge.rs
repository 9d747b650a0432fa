//! An edge of the graph, and what it means to follow one.

use anyhow::Result;

use crate::run::{Run, Stage};

/// The step from one stage to the next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Edge {
    /// Begins the stage afresh. It becomes the run's place, which the checkpoint records.
    Enter(Stage),
    /// Returns to a stage that a resumed run has been in before. The run keeps its place.
    Revisit(Stage),
}

impl Edge {
    /// The stage that the edge leads to.
    pub fn stage(self) -> Stage {
        match self {
            Self::Enter(stage) | Self::Revisit(stage) => stage,
        }
    }

    /// Announces the stage and, if it is entered, records that. Fails if the run is interrupted.
    pub fn follow(self, run: &mut Run) -> Result<()> {
        match self {
            Self::Enter(stage) => run.enter(stage),
            Self::Revisit(stage) => {
                run.session().announce(stage, run.state.cycle);
                run.session().check_interrupt()
            }
        }
    }
}
