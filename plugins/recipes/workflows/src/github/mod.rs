//! Works out what GitHub would run on Linux for a pull request. It knows no language.

mod expression;
mod jobs;
mod matrix;
mod steps;
mod value;

pub use jobs::{Job, Variant, read_jobs};
pub use steps::{Action, Event, events};
pub use value::Value;
