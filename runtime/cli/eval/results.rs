//! An evaluation's folder: a record for each instance, and the predictions that follow from them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::failure::FailureKind;
use crate::run::Status;
use crate::store;
use crate::testbed::Grade;

const FORMAT_VERSION: u32 = 1;
const RECORDS_FOLDER: &str = "instances";

/// What is known of one instance so far. It is stored, and `eval --json` prints it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    version: u32,
    pub instance_id: String,
    pub model: String,
    pub run_id: String,
    /// It is `Error` until the run has ended with another status.
    pub status: Status,
    pub reason: String,
    pub patch: String,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    /// How the patch did on the accepted fix's tests. It is `None` until they have been run.
    #[serde(rename = "judgement")]
    pub grade: Option<Grade>,
}

impl Record {
    /// Makes the record of an instance that has not run, and chooses the id for its run.
    fn new(instance_id: &str, model: &str) -> Self {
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
            grade: None,
        }
    }

    /// Whether the run has come to a result. One that ended in an error is tried again.
    pub fn has_result(&self) -> bool {
        self.status != Status::Error
    }

    pub fn is_verified(&self) -> bool {
        self.status == Status::Verified
    }

    /// Whether the accepted fix's tests could tell if the patch is right.
    pub fn is_judged(&self) -> bool {
        matches!(
            self.grade,
            Some(Grade::Resolved { .. } | Grade::Unresolved { .. })
        )
    }

    pub fn is_resolved(&self) -> bool {
        matches!(self.grade, Some(Grade::Resolved { .. }))
    }
}

/// The folder that `--out` names. No other evaluation can use it while this exists.
pub struct ResultsFolder {
    folder: PathBuf,
    _lock: File,
}

impl ResultsFolder {
    pub fn open(folder: &Path) -> Result<Self> {
        let records_folder = folder.join(RECORDS_FOLDER);
        let lock = File::create(store::create_private_folder(&records_folder)?.join(".lock"))?;
        if lock.try_lock().is_err() {
            return Err(FailureKind::Usage.error(
                format!("another evaluation uses {}", folder.display()),
                "Choose another --out.",
            ));
        }
        Ok(Self {
            folder: folder.to_owned(),
            _lock: lock,
        })
    }

    /// Reads an instance's record, or makes a new one. It fails if the record is another model's.
    pub fn read_record(&self, instance_id: &str, model: &str) -> Result<Record> {
        let path = self.record_path(instance_id);
        if !path.exists() {
            return Ok(Record::new(instance_id, model));
        }
        let unusable = |problem: String, hint: &str| {
            FailureKind::Usage.error(format!("cannot use {}: {problem}", path.display()), hint)
        };
        let damaged = |error: serde_json::Error| {
            unusable(error.to_string(), "Remove it to run that instance again.")
        };

        // Another version may have other fields, so the version is checked before the shape.
        let stored: Value = serde_json::from_slice(&fs::read(&path)?).map_err(damaged)?;
        if stored["version"] != FORMAT_VERSION {
            let problem = format!("it has version {}", stored["version"]);
            return Err(unusable(problem, "Upgrade Patchproof."));
        }
        if stored["model"] != model {
            let problem = format!("it is from {}", stored["model"]);
            return Err(unusable(problem, "Give each model its own --out."));
        }
        serde_json::from_value(stored).map_err(damaged)
    }

    pub fn write_record(&self, record: &Record) -> Result<()> {
        let json = serde_json::to_vec_pretty(record)?;
        store::write_atomically(&self.record_path(&record.instance_id), &json)
    }

    /// Writes the patches in the format that SWE-bench takes, and returns the file's path.
    ///
    /// It covers every record in the folder that has a result, also those of earlier commands.
    pub fn write_predictions(&self, model: &str) -> Result<PathBuf> {
        let mut lines = Vec::new();
        for instance_id in self.recorded_instance_ids()? {
            let record = self.read_record(&instance_id, model)?;
            if record.has_result() {
                let prediction = json!({
                    "instance_id": record.instance_id,
                    "model_name_or_path": record.model,
                    "model_patch": record.patch,
                });
                lines.push(format!("{prediction}\n"));
            }
        }
        lines.sort();

        let path = self.folder.join("predictions.jsonl");
        store::write_atomically(&path, lines.concat().as_bytes())?;
        Ok(path)
    }

    fn recorded_instance_ids(&self) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for entry in fs::read_dir(self.folder.join(RECORDS_FOLDER))?.flatten() {
            if let Some(file_name) = entry.file_name().to_str()
                && let Some(id) = file_name.strip_suffix(".json")
            {
                ids.push(id.to_owned());
            }
        }
        Ok(ids)
    }

    fn record_path(&self, instance_id: &str) -> PathBuf {
        self.folder
            .join(format!("{RECORDS_FOLDER}/{instance_id}.json"))
    }
}
