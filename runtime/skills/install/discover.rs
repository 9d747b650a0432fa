//! Finds skills for a project's languages and frameworks while a run starts.
//!
//! A background thread searches the registry, installs the skills of trusted owners into the cache,
//! and records what it did in the discovery cache. The run waits for it briefly, and then uses
//! whatever the cache holds. Skills of other owners are only suggested to the user.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::discovery_cache::DiscoveryCache;
use super::fetch::fetch_from_untrusted_source;
use super::lock::Pin;
use super::restore::{find_in_cache, restore_into_cache};
use crate::network::Interrupt;
use crate::plugin::Engine;
use crate::skills::document::slug;
use crate::skills::folder::Folder;
use crate::skills::registry::{SearchResult, search_registry};
use crate::skills::servers::SkillServers;
use crate::skills::skill::{Scope, Skill};
use crate::{store, text};

/// Discovery may delay a run by 2 s in all. This leaves some of that for reading the results.
const WAIT_TIMEOUT: Duration = Duration::from_millis(1800);
const MAX_INSTALLED_SKILLS: usize = 5;
const MAX_SUGGESTED_SKILLS: usize = 3;
const MAX_PROBLEM_BYTES: usize = 300;

/// The GitHub users, organisations and web sites whose skills are installed without asking. The
/// entry `*` stands for everyone.
#[derive(Clone)]
pub struct TrustedOwners(pub Vec<String>);

impl TrustedOwners {
    fn is_trusted(&self, result: &SearchResult) -> bool {
        let location = result.source.trim_start_matches("https://");
        let owner = location.split('/').next().unwrap_or_default();
        self.0
            .iter()
            .any(|entry| entry == "*" || entry.eq_ignore_ascii_case(owner))
    }
}

/// What discovery found for one run.
#[derive(Default)]
pub struct Discovered {
    /// These skills are ready to use.
    pub skills: Vec<Skill>,
    /// These are sources that the user may want to pass to `skills add`.
    pub suggestions: Vec<String>,
    /// This says why discovery is incomplete, if it is.
    pub warning: Option<String>,
    /// Work that was not done in time goes on until this is dropped, which helps the next run.
    pub background: BackgroundDiscovery,
}

/// A handle on discovery's thread. Dropping it stops the thread and waits for it to end.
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

/// Discovers skills for `terms`, which are all that the registry is told about the project. A skill
/// whose name is among `taken_names` is passed over.
pub fn discover_skills(
    mut servers: SkillServers,
    terms: &[String],
    trust: &TrustedOwners,
    taken_names: &[String],
    engine: &Engine,
) -> Discovered {
    // With a child of the run's interrupt, the thread can be stopped without stopping the run.
    servers.network.interrupt = servers.network.interrupt.child();
    let discovery = Discovery {
        servers,
        engine: engine.clone(),
        terms: terms.to_vec(),
        trust: trust.clone(),
        taken_names: taken_names.to_vec(),
    };

    let (sender, receiver) = mpsc::channel();
    let background_discovery = discovery.clone();
    let thread = std::thread::spawn(move || {
        // Nobody is listening any more if this took too long.
        let _ = sender.send(background_discovery.update_cache());
    });
    let problem = match receiver.recv_timeout(WAIT_TIMEOUT) {
        Ok(Ok(())) => None,
        Ok(Err(error)) => Some(text::first_line(&format!("{error:#}"), MAX_PROBLEM_BYTES)),
        Err(_) => Some("it takes too long, and goes on for the next run".into()),
    };

    let (skills, suggestions) = discovery.read_results();
    let warning =
        problem.map(|problem| format!("The search for more skills is incomplete: {problem}."));
    Discovered {
        skills,
        suggestions,
        warning,
        background: BackgroundDiscovery(Some((discovery.servers.network.interrupt, thread))),
    }
}

/// Returns the pin and the folder of every skill that any run has discovered, keyed by its name.
pub fn list_discovered_skills(servers: &SkillServers) -> BTreeMap<String, (Pin, Folder)> {
    let mut skills = BTreeMap::new();
    for (source, pin) in DiscoveryCache::read(&servers.cache_folder).pins {
        let name = source.rsplit('@').next().unwrap_or_default();
        if let Some(folder) = find_in_cache(servers, name, &pin) {
            skills.insert(name.to_owned(), (pin, folder));
        }
    }
    skills
}

/// The inputs of one discovery, which both the run's thread and the background thread need.
#[derive(Clone)]
struct Discovery {
    servers: SkillServers,
    engine: Engine,
    terms: Vec<String>,
    trust: TrustedOwners,
    taken_names: Vec<String>,
}

/// The search results that are worth acting on. In each list, the most installed comes first.
struct Shortlist {
    to_install: Vec<SearchResult>,
    to_suggest: Vec<SearchResult>,
}

impl Discovery {
    /// Searches and installs whatever the cache lacks. It saves the cache after each step, because
    /// the run may end before it is done.
    fn update_cache(&self) -> Result<()> {
        let cache_folder = store::create_private_folder(&self.servers.cache_folder)?;
        let guard = fs::File::create(cache_folder.join("discovery.lock"))?;
        if guard.try_lock().is_err() {
            // Another run is updating the cache already.
            return Ok(());
        }

        let mut cache = DiscoveryCache::read(&self.servers.cache_folder);
        self.refresh_searches(&mut cache)?;
        self.install_trusted_skills(&mut cache)
    }

    fn refresh_searches(&self, cache: &mut DiscoveryCache) -> Result<()> {
        for term in &self.terms {
            if cache.has_recent_search(term) {
                continue;
            }
            let started_at = Timestamp::now();
            let results = search_registry(&self.servers, term, None)?;
            cache.record_search(term, started_at, results);
            cache.write(&self.servers.cache_folder)?;
        }
        Ok(())
    }

    /// One skill's failure does not stop the others. The first failure is returned at the end.
    fn install_trusted_skills(&self, cache: &mut DiscoveryCache) -> Result<()> {
        let mut first_error = None;
        for result in self.shortlist(cache).to_install {
            if cache.has_recent_failure(&result.source) {
                continue;
            }

            let outcome = self
                .install(&result, cache.pins.get(&result.source))
                .with_context(|| format!("cannot install {}", result.source));
            // An interruption is not the skill's fault, so it must not be recorded as a failure.
            self.servers.network.interrupt.check()?;

            match outcome {
                Ok(pin) => {
                    cache.pins.insert(result.source, pin);
                }
                Err(error) => {
                    cache.record_failure(&result.source);
                    first_error.get_or_insert(error);
                }
            }
            cache.write(&self.servers.cache_folder)?;
        }
        first_error.map_or(Ok(()), Err)
    }

    /// Puts a skill into the cache and returns its pin. Once a skill has a pin, it stays at that
    /// version.
    fn install(&self, result: &SearchResult, existing_pin: Option<&Pin>) -> Result<Pin> {
        if let Some(pin) = existing_pin {
            restore_into_cache(&self.servers, &result.name, pin)?;
            return Ok(pin.clone());
        }

        let (source, _name) = result.source.rsplit_once('@').unwrap_or_default();
        let package = fetch_from_untrusted_source(&self.servers, &result.name, source, None)?;
        let skill = Skill::load(&result.name, &package.to_folder(), Scope::Discovered)?;
        // The check also compiles the component, so no run has to wait for that later.
        skill.check_component(&self.engine)?;

        let pin = package.pin(source);
        package.write_to(&self.servers.cache_folder.join(&pin.sha256))?;
        Ok(pin)
    }

    /// Returns the skills to use and the sources to suggest, from what the cache holds by now.
    fn read_results(&self) -> (Vec<Skill>, Vec<String>) {
        let cache = DiscoveryCache::read(&self.servers.cache_folder);
        let shortlist = self.shortlist(&cache);

        let mut skills = Vec::new();
        let mut suggestions = Vec::new();
        for result in shortlist.to_install {
            let Some(skill) = self.load_from_cache(&result, &cache) else {
                continue;
            };
            if skill.is_runner() {
                // A runner would decide the evidence, so the user must choose to install it.
                suggestions.push(result.source);
                continue;
            }
            if skill.lacks_grant() {
                // It can be used as it is, but only an installed skill can get its grant.
                suggestions.push(result.source);
            }
            skills.push(skill);
        }

        suggestions.extend(shortlist.to_suggest.into_iter().map(|result| result.source));
        (skills, suggestions)
    }

    fn load_from_cache(&self, result: &SearchResult, cache: &DiscoveryCache) -> Option<Skill> {
        let pin = cache.pins.get(&result.source)?;
        let folder = find_in_cache(&self.servers, &result.name, pin)?;
        Skill::load(&result.name, &folder, Scope::Discovered).ok()
    }

    /// Picks the best of the cached search results, with at most one for each name.
    fn shortlist(&self, cache: &DiscoveryCache) -> Shortlist {
        let mut results = Vec::new();
        for term in &self.terms {
            let term_results = cache.search_results(term).iter();
            results.extend(term_results.filter(|result| has_term_in_name(result, term)));
        }

        // Of two skills with one name, a trusted one wins, and then the more popular one.
        results.sort_by_key(|result| (!self.trust.is_trusted(result), Reverse(result.installs)));
        let mut used_names: BTreeSet<&String> = self.taken_names.iter().collect();
        results.retain(|result| used_names.insert(&result.name));

        let (mut to_install, mut to_suggest): (Vec<_>, Vec<_>) = results
            .into_iter()
            .cloned()
            .partition(|result| self.trust.is_trusted(result));
        to_install.truncate(MAX_INSTALLED_SKILLS);
        to_suggest.truncate(MAX_SUGGESTED_SKILLS);
        Shortlist {
            to_install,
            to_suggest,
        }
    }
}

/// The registry's search is loose, so a result counts only if its name has the term as whole words.
fn has_term_in_name(result: &SearchResult, term: &str) -> bool {
    let delimited_name = format!("-{}-", result.name);
    delimited_name.contains(&format!("-{}-", slug(term)))
}
