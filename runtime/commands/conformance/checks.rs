//! Collects the results of the checks.

use anyhow::Result;
use serde::{Serialize, Serializer};

use crate::failure::Failure;

/// The result of one check of a skill.
#[derive(Serialize)]
pub struct Check {
    /// This names the sample that the check ran on, if it needed one.
    pub sample: Option<String>,
    pub name: &'static str,
    #[serde(rename = "status", serialize_with = "serialize_status")]
    pub passed: bool,
    /// This says what the check found, or why it failed.
    pub detail: String,
    /// This tells the author what to do about a failure.
    pub hint: Option<String>,
}

fn serialize_status<S: Serializer>(passed: &bool, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(if *passed { "passed" } else { "failed" })
}

/// The results so far, in the order in which the checks ran.
#[derive(Default)]
pub struct Checks {
    /// New results are recorded under this sample's name.
    pub current_sample: Option<String>,
    pub results: Vec<Check>,
}

impl Checks {
    /// Records a check whose `result` is the detail to show. `hint` is shown only if it failed.
    pub fn record(&mut self, name: &'static str, hint: &str, result: Result<String>) {
        self.record_value(name, hint, result, String::clone);
    }

    /// Records a check that produces a value for later checks, and returns that value if it passed.
    /// `describe` gives the detail to show.
    pub fn record_value<T>(
        &mut self,
        name: &'static str,
        hint: &str,
        result: Result<T>,
        describe: impl FnOnce(&T) -> String,
    ) -> Option<T> {
        match result {
            Ok(value) => {
                self.record_pass(name, describe(&value));
                Some(value)
            }
            Err(error) => {
                self.record_failure(name, Some(hint), &error);
                None
            }
        }
    }

    pub fn record_pass(&mut self, name: &'static str, detail: String) {
        self.results.push(Check {
            sample: self.current_sample.clone(),
            name,
            passed: true,
            detail,
            hint: None,
        });
    }

    /// Records a failed check. Without a `hint`, the one that `error` carries is shown.
    pub fn record_failure(
        &mut self,
        name: &'static str,
        hint: Option<&str>,
        error: &anyhow::Error,
    ) {
        let failure = Failure::from_error(error);
        self.results.push(Check {
            sample: self.current_sample.clone(),
            name,
            passed: false,
            detail: failure.message,
            hint: hint.map(String::from).or(failure.hint),
        });
    }
}
