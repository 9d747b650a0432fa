//! What a stored run did, read from its journal alone.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::model::Usage;
use crate::store::Stored;

#[derive(Serialize)]
pub struct History {
    pub run_id: String,
    pub started: Option<Timestamp>,
    /// As a run ends, or `running` or `interrupted`.
    pub status: String,
    pub repo: Option<String>,
    pub issue: Option<u64>,
    pub title: Option<String>,
    pub pr_url: Option<String>,
    pub seconds: f64,
    pub usage: Usage,
    #[serde(skip)]
    pub stages: Vec<StageRecord>,
    /// The journal's events.
    #[serde(skip)]
    pub events: Vec<Value>,
}

#[derive(Serialize)]
pub struct StageRecord {
    pub stage: String,
    pub cycle: u64,
    pub seconds: f64,
    pub usage: Usage,
}

impl History {
    pub fn read(stored: &Stored) -> Result<Self> {
        // Asked first, or a run that ends meanwhile would look interrupted.
        let (is_running, events) = (stored.is_running(), stored.events()?);
        let newest = |kind: &str| {
            events
                .iter()
                .rfind(|event| event["event"] == kind)
                .unwrap_or(&Value::Null)
        };
        let text = |value: &Value| value.as_str().map(String::from);
        let outcome = &events.last().unwrap_or(&Value::Null)["outcome"];
        let (stages, usage) = stages(&events);
        Ok(Self {
            run_id: stored.run_id.clone(),
            started: events.first().and_then(time),
            status: text(&outcome["status"])
                .unwrap_or(if is_running { "running" } else { "interrupted" }.into()),
            repo: text(&newest("ready")["repo"]),
            issue: newest("issue_read")["issue"]["number"].as_u64(),
            title: text(&newest("issue_read")["issue"]["title"]),
            pr_url: text(&outcome["pr_url"]),
            seconds: stages.iter().map(|stage| stage.seconds).sum(),
            usage,
            stages,
            events,
        })
    }

    /// The object that the run's `--json` gave, if it has ended.
    pub fn outcome(&self) -> Option<&Value> {
        self.events.last()?.get("outcome")
    }

    /// One reply without a price makes the whole unknown, but the others were still paid for.
    pub fn known_cost(&self) -> Option<f64> {
        let costs = |at| {
            self.events
                .iter()
                .filter_map(move |event| event.pointer(at)?.as_f64())
        };
        let known =
            || costs("/total/cost_usd").fold(costs("/reply/usage/cost_usd").sum(), f64::max);
        self.usage
            .cost_usd
            .or_else(|| Some(known()).filter(|cost| *cost > 0.0))
    }

    /// What was measured of the patch as it stands.
    pub fn evidence(&self) -> Option<&Value> {
        let newest = self
            .events
            .iter()
            .rfind(|event| event["event"] == "measured" || event["event"] == "edited");
        self.outcome()
            .or(newest)?
            .get("evidence")
            .filter(|evidence| !evidence.is_null())
    }

    /// Prompts, replies and tool results, without the providers' own forms.
    pub fn transcript(&self) -> Vec<Value> {
        let is_spoken = |event: &&Value| {
            matches!(
                event["event"].as_str(),
                Some("prompted" | "replied" | "tool_answered")
            )
        };
        self.events
            .iter()
            .filter(is_spoken)
            .cloned()
            .map(Self::readable)
            .collect()
    }

    pub fn readable(mut event: Value) -> Value {
        event
            .get_mut("reply")
            .and_then(Value::as_object_mut)
            .map(|reply| reply.shift_remove("verbatim"));
        event
    }
}

fn time(event: &Value) -> Option<Timestamp> {
    event["at"].as_str()?.parse().ok()
}

/// Also gives the whole usage. The time for which a run lay stopped is no stage's.
fn stages(events: &[Value]) -> (Vec<StageRecord>, Usage) {
    let (mut stages, mut total) = (Vec::<StageRecord>::new(), Usage::NONE_YET);
    for (earlier, event) in events.iter().zip(events.iter().skip(1)) {
        if let Some(stage) = stages.last_mut() {
            let is_gap = event["event"] == "resumed" || earlier["event"] == "finished";
            let span = time(earlier).zip(time(event)).filter(|_| !is_gap);
            stage.seconds += span.map_or(0.0, |(from, to)| {
                to.duration_since(from).as_secs_f64().max(0.0)
            });
            if let Ok(now) = serde_json::from_value::<Usage>(event["total"].clone())
                && now.input_tokens >= total.input_tokens
            {
                stage.usage.add(now.since(total));
                total = now;
            }
        }
        if let Some(stage) = event["stage"]
            .as_str()
            .filter(|_| event["event"] == "stage_started")
        {
            let cycle = event["cycle"].as_u64().unwrap_or(0);
            stages.push(StageRecord {
                stage: stage.into(),
                cycle,
                seconds: 0.0,
                usage: Usage::NONE_YET,
            });
        }
    }
    (stages, total)
}
