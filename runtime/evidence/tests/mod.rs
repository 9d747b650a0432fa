//! Tests of the rules and of the verdict. Each example is data: a patch, the results of the runs
//! that may be made for it, and what they must come to. `simulation/` makes up such data at random.

mod blame;
mod driver;
mod example;
mod load;
mod moves;
mod rules;
mod simulation;
mod verdicts;
