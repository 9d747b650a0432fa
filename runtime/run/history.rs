//! What a stored run did, read from its journal alone.

use std::fmt;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::event::Event;
use super::outcome::{Outcome, Status};
use super::stage::Stage;
use crate::evidence::Evidence;
use crate::model::Usage;
use crate::store::StoredRun;
use crate::text;

/// One line of a journal.
pub struct JournalEntry {
    /// When the event happened.
    pub at: Option<Timestamp>,
    pub event: Event,
    /// The line as it was written, for passing on with any fields that this release does not know.
    json: Value,
}

impl JournalEntry {
    /// Reads a line. One that cannot be understood becomes [`Event::Unknown`].
    pub fn parse(json: Value) -> Self {
        Self {
            at: Timestamp::deserialize(&json["at"]).ok(),
            event: Event::deserialize(&json).unwrap_or(Event::Unknown),
            json,
        }
    }

    /// Reads the whole journal of a run.
    pub fn read_all(stored: &StoredRun) -> Result<Vec<Self>> {
        Ok(stored.events()?.into_iter().map(Self::parse).collect())
    }

    /// The line as users get it, without the copy of a reply in its provider's wire format.
    pub fn to_public_json(&self) -> Value {
        let mut json = self.json.clone();
        if let Some(Value::Object(reply)) = json.get_mut("reply") {
            reply.shift_remove("verbatim");
        }
        json
    }
}

/// Where a stored run stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HistoryStatus {
    /// A process is working on it.
    Running,
    /// Its process ended before the run did.
    Interrupted,
    Finished(Status),
}

impl fmt::Display for HistoryStatus {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Running => formatter.pad("running"),
            Self::Interrupted => formatter.pad("interrupted"),
            Self::Finished(status) => formatter.pad(&text::json_name(status)),
        }
    }
}

impl Serialize for HistoryStatus {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A stored run. Its JSON is one row of `runs list --json`.
#[derive(Serialize)]
pub struct History {
    pub run_id: String,
    pub started: Option<Timestamp>,
    pub status: HistoryStatus,
    pub repo: Option<String>,
    /// The number of the issue.
    pub issue: Option<u64>,
    pub title: Option<String>,
    pub pr_url: Option<String>,
    /// The time that the stages took together.
    pub seconds: f64,
    pub usage: Usage,
    #[serde(skip)]
    pub stages: Vec<StageRecord>,
    #[serde(skip)]
    pub entries: Vec<JournalEntry>,
}

/// The time and the tokens that one visit to a stage took.
#[derive(Serialize)]
pub struct StageRecord {
    pub stage: Stage,
    pub cycle: u32,
    pub seconds: f64,
    pub usage: Usage,
}

impl History {
    pub fn read(stored: &StoredRun) -> Result<Self> {
        // This is asked first, or a run that ends meanwhile would look interrupted.
        let is_running = stored.is_running();
        let entries = JournalEntry::read_all(stored)?;
        Ok(Self::from_entries(&stored.run_id, entries, is_running))
    }

    fn from_entries(run_id: &str, entries: Vec<JournalEntry>, is_running: bool) -> Self {
        let mut repo = None;
        let mut newest_issue = None;
        for entry in &entries {
            match &entry.event {
                Event::Ready { repository, .. } => repo = Some(repository.clone()),
                Event::IssueRead { issue, .. } => newest_issue = Some(issue),
                _ => {}
            }
        }

        let outcome = final_outcome(&entries);
        let status = match outcome {
            Some(outcome) => HistoryStatus::Finished(outcome.status),
            None if is_running => HistoryStatus::Running,
            None => HistoryStatus::Interrupted,
        };
        let (stages, usage) = stages_and_total_usage(&entries);
        Self {
            run_id: run_id.to_owned(),
            started: entries.first().and_then(|entry| entry.at),
            status,
            repo,
            issue: newest_issue.and_then(|issue| issue.number),
            title: newest_issue.map(|issue| issue.title.clone()),
            pr_url: outcome.and_then(|outcome| outcome.pr_url.clone()),
            seconds: stages.iter().map(|stage| stage.seconds).sum(),
            usage,
            stages,
            entries,
        }
    }

    /// The events of the journal, oldest first.
    pub fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.entries.iter().map(|entry| &entry.event)
    }

    /// Whether this is a run of `verify`, in which no model takes part.
    pub fn is_verification(&self) -> bool {
        let mut events = self.events();
        events.any(|event| matches!(event, Event::Ready { model: None, .. }))
    }

    /// How the run ended, if it has.
    pub fn outcome(&self) -> Option<&Outcome> {
        final_outcome(&self.entries)
    }

    /// If the command line was the last to resume the run, this is the time of its latest event.
    /// An outcome that was only given again does not count.
    pub fn worked_on_by_command_line_at(&self) -> Option<Timestamp> {
        let is_resumption = |entry: &JournalEntry| matches!(entry.event, Event::Resumed { .. });
        let entries = &self.entries[self.entries.iter().rposition(is_resumption)?..];
        let Event::Resumed {
            by_command_line: true,
            ..
        } = entries[0].event
        else {
            return None;
        };
        let is_end = |entry: &&JournalEntry| matches!(entry.event, Event::Finished { .. });
        entries.iter().find(is_end).or(entries.last())?.at
    }

    /// The object that the run's `--json` printed, if the run has ended.
    pub fn outcome_json(&self) -> Option<&Value> {
        self.entries.last()?.json.get("outcome")
    }

    /// The cost in USD, as far as it is known.
    ///
    /// One reply without a price makes the total unknown, but the others were still paid for.
    pub fn known_cost(&self) -> Option<f64> {
        if let Some(cost) = self.usage.cost_or_estimate() {
            return Some(cost);
        }
        let cost_of_replies: f64 = self
            .events()
            .filter_map(|event| match event {
                Event::Replied { reply, .. } => reply.usage.cost_or_estimate(),
                _ => None,
            })
            .sum();
        // The replies of attempts are in their own journals, and show here only in the totals.
        let known_cost = self
            .events()
            .filter_map(|event| event.total_usage()?.cost_or_estimate())
            .fold(cost_of_replies, f64::max);
        (known_cost > 0.0).then_some(known_cost)
    }

    /// The evidence for the patch as it stands. There is none if an edit came after the last.
    pub fn evidence(&self) -> Option<&Evidence> {
        if let Some(outcome) = self.outcome() {
            return outcome.evidence.as_ref();
        }
        for event in self.events().rev() {
            match event {
                Event::Measured { evidence } => return Some(evidence),
                Event::Edited { .. } => return None,
                _ => {}
            }
        }
        None
    }

    /// The entries that hold prompts, replies and the results of tools.
    pub fn transcript(&self) -> impl Iterator<Item = &JournalEntry> {
        self.entries.iter().filter(|entry| {
            matches!(
                entry.event,
                Event::Prompted { .. } | Event::Replied { .. } | Event::ToolAnswered { .. }
            )
        })
    }
}

/// An outcome counts only as the last event, as a finished run can be resumed.
fn final_outcome(entries: &[JournalEntry]) -> Option<&Outcome> {
    match &entries.last()?.event {
        Event::Finished { outcome } => Some(outcome),
        _ => None,
    }
}

/// Divides the time and the usage of a journal among its stages.
fn stages_and_total_usage(entries: &[JournalEntry]) -> (Vec<StageRecord>, Usage) {
    let mut stages: Vec<StageRecord> = Vec::new();
    let mut total = Usage::ZERO;
    for (previous, entry) in entries.iter().zip(entries.iter().skip(1)) {
        if let Some(current_stage) = stages.last_mut() {
            current_stage.seconds += working_seconds(previous, entry);
            // The total of resumed attempts dips until each has reported again.
            if let Some(new_total) = entry.event.total_usage()
                && new_total.input_tokens >= total.input_tokens
            {
                current_stage.usage.add(new_total.since(total));
                total = new_total;
            }
        }
        if let Event::StageStarted { stage, cycle } = entry.event {
            stages.push(StageRecord {
                stage,
                cycle,
                seconds: 0.0,
                usage: Usage::ZERO,
            });
        }
    }
    (stages, total)
}

/// The time between two entries, or zero if the run was stopped between them.
fn working_seconds(previous: &JournalEntry, entry: &JournalEntry) -> f64 {
    let had_finished = matches!(previous.event, Event::Finished { .. });
    let is_resumed = matches!(entry.event, Event::Resumed { .. });
    if had_finished || is_resumed {
        return 0.0;
    }
    match (previous.at, entry.at) {
        (Some(from), Some(to)) => to.duration_since(from).as_secs_f64().max(0.0),
        _ => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::run::released_samples;

    fn history_of(lines: impl IntoIterator<Item = Value>) -> History {
        let entries = lines.into_iter().map(JournalEntry::parse).collect();
        History::from_entries("run", entries, false)
    }

    #[test]
    fn every_event_of_a_released_journal_is_read_as_its_type_and_loses_nothing() {
        for journal in released_samples::read("journal.jsonl") {
            // The first line holds the format's version, and is no event.
            for line in journal.lines().skip(1) {
                let mut released: Value = serde_json::from_str(line).unwrap();

                let entry = JournalEntry::parse(released.clone());

                released.as_object_mut().unwrap().remove("at");
                let written = serde_json::to_value(&entry.event).unwrap();
                released_samples::assert_nothing_lost(&released, &written, "event");
                assert!(entry.at.is_some());
            }
        }
    }

    #[test]
    fn an_unknown_event_is_passed_on_whole() {
        let line = json!({"at": "2026-01-01T00:00:00Z", "event": "invented", "detail": [1]});

        let entry = JournalEntry::parse(line.clone());

        assert!(matches!(entry.event, Event::Unknown));
        assert_eq!(entry.to_public_json(), line);
    }

    #[test]
    fn the_time_for_which_a_run_was_stopped_belongs_to_no_stage() {
        let total = json!(Usage::ZERO);
        let history = history_of([
            json!({"at": "2026-01-01T00:00:00Z", "event": "journal"}),
            json!({"at": "2026-01-01T00:00:01Z", "event": "stage_started", "stage": "plan", "cycle": 1}),
            json!({"at": "2026-01-01T00:00:03Z", "event": "note", "text": ""}),
            json!({"at": "2026-01-01T09:00:00Z", "event": "resumed", "from": "plan", "total": total}),
            json!({"at": "2026-01-01T09:00:05Z", "event": "note", "text": ""}),
        ]);

        assert_eq!(history.seconds, 7.0);
        assert_eq!(history.status, HistoryStatus::Interrupted);
    }

    #[test]
    fn an_edit_outdates_the_evidence() {
        let measured = json!({"event": "measured", "evidence": Evidence::default()});
        let edited = json!({"event": "edited", "diff": ""});

        assert!(
            history_of([edited.clone(), measured.clone()])
                .evidence()
                .is_some()
        );
        assert!(history_of([measured, edited]).evidence().is_none());
    }
}
