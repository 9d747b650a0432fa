//! Tests of the rules and of the verdict. Each example is data: a patch, the results of the runs
//! that were made for it, and what they must come to.

mod example;
mod rules;
mod verdicts;
