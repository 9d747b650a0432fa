//! `locate`: ranks the files that an issue is about. It needs no sandbox and no private copy.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::context::{Definition, Index, Ranker};
use crate::github::Issue;
use crate::prepare::{self, Connection, LocalClone, Plugins};
use crate::run::{Goal, Location, RunRepository, Session, Subject};

/// What the user asked of `locate`.
pub struct LocateRequest {
    pub subject: Subject,
    pub location: Location,
    /// The revision to search. The default is the clone's HEAD, or else the default branch.
    pub revision: Option<String>,
    /// How many files to return.
    pub top: usize,
}

/// One ranked file. Its JSON is one item of `locate --json`.
#[derive(Serialize)]
pub struct LocatedFile {
    pub path: String,
    pub score: f64,
    /// The definitions in the file that match the issue best.
    pub symbols: Vec<Definition>,
    /// The values from which the score was made, by the signal's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub signals: BTreeMap<&'static str, f64>,
}

/// Returns the likeliest files, best first.
pub fn locate(session: Session, request: LocateRequest) -> Result<Vec<LocatedFile>> {
    session.warn_about_settings();
    let top = request.top;
    let (repository, issue) = open_repository_and_issue(session, request)?;
    let tree = prepare::commit_tree(&repository, repository.base)?;
    let plugins = Plugins::find(session, &tree)?;

    let mut index = Index::open(&repository.objects, &plugins.engine, &plugins.skills);
    let files = index.index_tree(&tree);
    let ranking = Ranker::new(&index, &files, &issue).rank(&mut index, repository.base, top);
    session.check_interrupt()?;
    session.warn_all(index.take_warnings());

    let mut located_files = Vec::new();
    for ranked in ranking {
        let symbols = ranked
            .analysis
            .iter()
            .flat_map(|analysis| analysis.symbols());
        let signals = ranked.signals.into_iter();
        located_files.push(LocatedFile {
            path: ranked.file.path.to_owned(),
            score: round_to_thousandths(ranked.score),
            symbols: symbols.cloned().collect(),
            signals: signals
                .map(|(name, value)| (name, round_to_thousandths(value)))
                .collect(),
        });
    }
    Ok(located_files)
}

fn round_to_thousandths(number: f32) -> f64 {
    (f64::from(number) * 1000.0).round() / 1000.0
}

fn open_repository_and_issue(
    session: Session,
    request: LocateRequest,
) -> Result<(RunRepository, Issue)> {
    let local = LocalClone::find(&request.location)?;
    let (repo, number) = match request.subject {
        Subject::Given(issue) => {
            let checkout = local.require(&request.location)?;
            let repository = prepare::open_checkout(session, checkout, request.revision)?;
            return Ok((repository, issue));
        }
        Subject::OnGitHub { repo, number } | Subject::FollowUp { repo, number, .. } => {
            (repo, number)
        }
    };

    let Connection { upstream, checkout } =
        prepare::connect(session, Goal::Evidence, local, repo.as_ref())?;
    let issue = upstream.github.get_issue(&upstream.repo, number)?;
    let repository = match checkout {
        Some(checkout) => prepare::open_checkout(session, checkout, request.revision)?,
        None => {
            let revision = request
                .revision
                .unwrap_or(upstream.details.default_branch.clone());
            prepare::open_remote_revision(session, upstream, revision)?
        }
    };
    Ok((repository, issue))
}
