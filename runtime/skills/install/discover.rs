//! Finds skills for a project's languages and frameworks while a run starts. Trusted owners' are
//! installed into the cache and pinned there; the others' are only suggested.

use std::collections::BTreeMap;
use std::fs;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Pin, place};
use crate::network::Interrupt;
use crate::plugin::Engine;
use crate::skills::document::slug;
use crate::skills::folder::{Folder, Root};
use crate::skills::registry::Listed;
use crate::skills::{Scope, Servers, Skill};
use crate::{store, text};

const FORMAT_VERSION: u32 = 1;
const LEDGER: &str = "discovered.json";
/// Less than the 2 s that a run may lose, as the results must still be read.
const PATIENCE: Duration = Duration::from_millis(1800);
const FRESH_FOR: SignedDuration = SignedDuration::from_hours(24);
const MOST_INSTALLED: usize = 5;
const MOST_SUGGESTED: usize = 3;

/// GitHub's users and organisations, or sites, whose skills are installed unasked. `*` is everyone.
#[derive(Clone)]
pub struct Trust(pub Vec<String>);

#[derive(Default)]
pub struct Discovered {
    pub skills: Vec<Skill>,
    /// Sources for `skills add`.
    pub suggestions: Vec<String>,
    pub warning: Option<String>,
    /// What was not done in time goes on for a later run, until this is dropped.
    pub errand: BackgroundDiscovery,
}

#[derive(Default)]
pub struct BackgroundDiscovery(Option<(Interrupt, JoinHandle<()>)>);

impl Drop for BackgroundDiscovery {
    fn drop(&mut self) {
        if let Some((interrupt, thread)) = self.0.take() {
            interrupt.raise();
            let _ = thread.join();
        }
    }
}

/// It is a cache, so one that cannot be read is an empty one.
#[derive(Default, Serialize, Deserialize)]
struct Ledger {
    version: u32,
    searches: BTreeMap<String, (Timestamp, Vec<Listed>)>,
    /// By the source with its `@name`.
    pins: BTreeMap<String, Pin>,
    refused: BTreeMap<String, Timestamp>,
}

fn is_fresh(at: &Timestamp) -> bool {
    (SignedDuration::ZERO..FRESH_FOR).contains(&Timestamp::now().duration_since(*at))
}

impl Trust {
    fn covers(&self, row: &Listed) -> bool {
        let owner = row
            .source
            .trim_start_matches("https://")
            .split('/')
            .next()
            .unwrap_or_default();
        self.0
            .iter()
            .any(|trusted| trusted == "*" || trusted.eq_ignore_ascii_case(owner))
    }
}

impl Ledger {
    /// The rows to install and those to suggest, the most installed first. The registry's search is
    /// loose, so a row counts only if its name holds the term as a word.
    fn matches(&self, terms: &[String], trust: &Trust, taken: &[String]) -> [Vec<Listed>; 2] {
        let mut rows = Vec::new();
        for term in terms {
            let found = self
                .searches
                .get(term)
                .into_iter()
                .flat_map(|(_, rows)| rows);
            rows.extend(
                found
                    .filter(|row| format!("-{}-", row.name).contains(&format!("-{}-", slug(term))))
                    .cloned(),
            );
        }
        rows.sort_by_key(|row| (!trust.covers(row), std::cmp::Reverse(row.installs)));
        let mut names = taken.to_vec();
        rows.retain(|row| {
            !names.contains(&row.name) && {
                names.push(row.name.clone());
                true
            }
        });
        let (mut trusted, mut others): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|row| trust.covers(row));
        trusted.truncate(MOST_INSTALLED);
        others.truncate(MOST_SUGGESTED);
        [trusted, others]
    }
}

impl Servers {
    /// `terms` are all that the registry is told. Skills with a `taken` name are passed over.
    pub fn discover(
        mut self,
        terms: &[String],
        trust: &Trust,
        taken: &[String],
        engine: &Engine,
    ) -> Discovered {
        self.network.interrupt = self.network.interrupt.child();
        let (sender, ended) = mpsc::channel();
        let thread = std::thread::spawn({
            let (own, engine) = (self.clone(), engine.clone());
            let (terms, trust, taken) = (terms.to_vec(), trust.clone(), taken.to_vec());
            move || drop(sender.send(own.catch_up(&terms, &trust, &taken, &engine)))
        });
        let problem = match ended.recv_timeout(PATIENCE) {
            Ok(result) => result
                .err()
                .map(|error| text::headline(&format!("{error:#}"), 300)),
            Err(_) => Some("it takes too long, and goes on for the next run".into()),
        };
        let ledger = self.ledger();
        let [trusted, others] = ledger.matches(terms, trust, taken);
        let (mut skills, mut suggestions) = (Vec::new(), Vec::new());
        for row in trusted {
            let folder = ledger
                .pins
                .get(&row.source)
                .and_then(|pin| self.cached(&row.name, pin));
            let Some(Ok(skill)) =
                folder.map(|folder| Skill::load(&row.name, &folder, Scope::Discovered))
            else {
                continue;
            };
            // A runner would decide the evidence, and only an installed skill can have a grant.
            let is_runner = skill.manifest.runner.is_some();
            suggestions.extend((is_runner || skill.lacks_grant()).then_some(row.source));
            skills.extend((!is_runner).then_some(skill));
        }
        suggestions.extend(others.into_iter().map(|row| row.source));
        Discovered {
            skills,
            suggestions,
            warning: problem
                .map(|problem| format!("The search for more skills is incomplete: {problem}.")),
            errand: BackgroundDiscovery(Some((self.network.interrupt, thread))),
        }
    }

    /// Every skill that a run has discovered, by its name.
    pub fn discovered(&self) -> BTreeMap<String, (Pin, Folder)> {
        let entry = |(source, pin): (String, Pin)| {
            let name = source.rsplit('@').next()?.to_owned();
            self.cached(&name, &pin).map(|folder| (name, (pin, folder)))
        };
        self.ledger().pins.into_iter().filter_map(entry).collect()
    }

    fn ledger(&self) -> Ledger {
        let read = fs::read(self.cache.join(LEDGER))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok());
        read.filter(|ledger: &Ledger| ledger.version == FORMAT_VERSION)
            .unwrap_or_default()
    }

    /// Each step is kept at once, as the run may end first.
    fn catch_up(
        &self,
        terms: &[String],
        trust: &Trust,
        taken: &[String],
        engine: &Engine,
    ) -> Result<()> {
        let lock = fs::File::create(store::private_folder(&self.cache)?.join("discovery.lock"))?;
        if lock.try_lock().is_err() {
            return Ok(());
        }
        let mut ledger = Ledger {
            version: FORMAT_VERSION,
            ..self.ledger()
        };
        let keep = |ledger: &Ledger| {
            store::write_whole(&self.cache.join(LEDGER), &serde_json::to_vec(ledger)?)
        };
        for term in terms {
            if !ledger
                .searches
                .get(term)
                .is_some_and(|(at, _)| is_fresh(at))
            {
                ledger
                    .searches
                    .insert(term.clone(), (Timestamp::now(), self.search(term, None)?));
                keep(&ledger)?;
            }
        }
        let ([trusted, _], mut result) = (ledger.matches(terms, trust, taken), Ok(()));
        for row in &trusted {
            if ledger.refused.get(&row.source).is_some_and(is_fresh) {
                continue;
            }
            let installed = self.install_found(row, ledger.pins.get(&row.source), engine);
            self.network.interrupt.check()?;
            match installed.with_context(|| format!("cannot install {}", row.source)) {
                Ok(pin) => drop(ledger.pins.insert(row.source.clone(), pin)),
                Err(error) => {
                    ledger.refused.insert(row.source.clone(), Timestamp::now());
                    result = result.and(Err(error));
                }
            }
            keep(&ledger)?;
        }
        result
    }

    fn install_found(&self, row: &Listed, pinned: Option<&Pin>, engine: &Engine) -> Result<Pin> {
        if let Some(pin) = pinned {
            return self.restore_into_cache(&row.name, pin).map(|_| pin.clone());
        }
        let source = row.source.rsplit_once('@').map_or("", |(source, _)| source);
        let package = self.fetch_from_afar(&row.name, source, None)?;
        // This also compiles it, for which no run should wait.
        Skill::load(
            &row.name,
            &Folder::new(Root::Memory(package.contents.clone())),
            Scope::Discovered,
        )?
        .check_component(engine)?;
        let pin = Pin {
            source: source.to_owned(),
            commit: package.commit.clone(),
            sha256: package.sha256(),
        };
        place(&package, &self.cache.join(&pin.sha256))?;
        Ok(pin)
    }
}
