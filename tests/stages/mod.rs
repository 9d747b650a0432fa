//! Tests the stages of a run, and every route that a run can take through them.

mod challenge;
mod planning;
mod reviews;
mod route;
mod steps;
mod weak_tests;
