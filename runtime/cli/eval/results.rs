//! An evaluation's folder: a record for each instance, and the predictions that follow from them.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::failure::FailureKind;
use crate::run::Status;
use crate::store;
use crate::testbed::Grade;

const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub instance_id: String,
    pub model: String,
    pub run_id: String,
    /// `error` until the run has come to something else.
    pub status: Status,
    pub reason: String,
    pub patch: String,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    pub judgement: Option<Grade>,
}

pub struct Results {
    folder: PathBuf,
    _lock: File,
}

impl Record {
    pub fn new(instance_id: &str, model: &str) -> Self {
        Self {
            version: FORMAT_VERSION,
            instance_id: instance_id.to_owned(),
            model: model.to_owned(),
            run_id: store::Journal::new_run_id(),
            status: Status::Error,
            reason: "it has not run".into(),
            patch: String::new(),
            cost_usd: Some(0.0),
            seconds: 0.0,
            judgement: None,
        }
    }
}

impl Results {
    pub fn open(folder: &Path) -> Result<Self> {
        let lock =
            File::create(store::create_private_folder(&folder.join("instances"))?.join(".lock"))?;
        let busy = FailureKind::Usage.error(
            format!("another evaluation uses {}", folder.display()),
            "Choose another --out.",
        );
        ensure!(lock.try_lock().is_ok(), busy);
        Ok(Self {
            folder: folder.to_owned(),
            _lock: lock,
        })
    }

    fn path(&self, instance_id: &str) -> PathBuf {
        self.folder.join(format!("instances/{instance_id}.json"))
    }

    /// What is known of an instance so far.
    pub fn record(&self, instance_id: &str, model: &str) -> Result<Record> {
        let path = self.path(instance_id);
        if !path.exists() {
            return Ok(Record::new(instance_id, model));
        }
        let wrong = |problem: String, hint| {
            FailureKind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint)
        };
        let damaged = |error: serde_json::Error| {
            wrong(error.to_string(), "Remove it to run that instance again.")
        };
        let stored: Value = serde_json::from_slice(&std::fs::read(&path)?).map_err(damaged)?;
        ensure!(
            stored["version"] == FORMAT_VERSION,
            wrong(
                format!("it has version {}", stored["version"]),
                "Upgrade Patchproof."
            )
        );
        ensure!(
            stored["model"] == model,
            wrong(
                format!("it is from {}", stored["model"]),
                "Give each model its own --out."
            )
        );
        serde_json::from_value(stored).map_err(damaged)
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        store::write_atomically(
            &self.path(&record.instance_id),
            &serde_json::to_vec_pretty(record)?,
        )
    }

    /// Of every instance in the folder that has come to a result, whichever call ran it.
    pub fn write_predictions(&self, model: &str) -> Result<PathBuf> {
        let files = std::fs::read_dir(self.folder.join("instances"))?.flatten();
        let ids = files
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".json")?.to_owned()));
        let records = ids
            .map(|id| self.record(&id, model))
            .collect::<Result<Vec<_>>>()?
            .into_iter();
        let line = |own: Record| json!({"instance_id": own.instance_id, "model_name_or_path": own.model, "model_patch": own.patch});
        let mut lines: Vec<_> = records
            .filter(|own| own.status != Status::Error)
            .map(|own| format!("{}\n", line(own)))
            .collect();
        lines.sort();
        let path = self.folder.join("predictions.jsonl");
        store::write_atomically(&path, lines.concat().as_bytes()).map(|()| path)
    }
}

#[derive(Serialize)]
pub struct Totals {
    pub instances: usize,
    pub errors: usize,
    pub judged: usize,
    pub resolved: usize,
    pub verified: usize,
    pub verified_and_judged: usize,
    pub verified_and_resolved: usize,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
}

impl Totals {
    pub fn of(records: &[Record]) -> Self {
        let count = |test: &dyn Fn(&Record) -> bool| records.iter().filter(|own| test(own)).count();
        let is_resolved = |own: &Record| matches!(own.judgement, Some(Grade::Resolved { .. }));
        let is_judged =
            |own: &Record| !matches!(own.judgement, None | Some(Grade::Unjudged { .. }));
        let is_verified = |own: &Record| own.status == Status::Verified;
        Self {
            instances: records.len(),
            errors: count(&|own| own.status == Status::Error),
            judged: count(&is_judged),
            resolved: count(&is_resolved),
            verified: count(&is_verified),
            verified_and_judged: count(&|own| is_verified(own) && is_judged(own)),
            verified_and_resolved: count(&|own| is_verified(own) && is_resolved(own)),
            cost_usd: records.iter().map(|own| own.cost_usd).sum(),
            seconds: records.iter().map(|own| own.seconds).sum(),
        }
    }
}
