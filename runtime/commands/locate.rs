//! `locate`: ranks the files that an issue is about. It needs no sandbox and no private copy.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::agent::remaining_allowance;
use crate::context::{Definition, EmbeddingLimits, Index, Ranker};
use crate::failure::FailureKind;
use crate::github::Issue;
use crate::model::Usage;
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
    /// Whether to embed every file that has no vectors, however long that takes.
    pub embeds_all: bool,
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
    let LocateRequest {
        top, embeds_all, ..
    } = request;
    if embeds_all {
        require_embedding_model(session)?;
    }
    let (repository, issue) = open_repository_and_issue(session, request)?;
    let tree = prepare::commit_tree(&repository, repository.base)?;
    let plugins = Plugins::find(session, &tree)?;

    let mut index = Index::open(&repository.objects, &plugins.engine, &plugins.skills);
    let files = index.index_tree(&tree);
    let mut ranker = Ranker::new(&index, &files, &issue, repository.base);

    // `locate` spends on nothing else, so embedding may use the whole budget of a run.
    let allowance = remaining_allowance(&session.settings.budget, &[]);
    let limits = embeds_all.then_some(EmbeddingLimits::NONE);
    if let Some(mut search) = prepare::open_semantic_search(session, &repository, allowance, limits)
    {
        ranker.add_meaning(&mut index, &issue, &mut search, &|line| session.note(line));
        report_usage(session, search.take_usage());
        if embeds_all && let Some(failure) = search.last_failure() {
            return Err(failure.clone().into());
        }
        session.warn_all(search.take_warnings());
    }

    let ranking = ranker.rank(&mut index, top);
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

fn require_embedding_model(session: Session) -> Result<()> {
    match &session.settings.semantic_search {
        Some(Ok(_)) => Ok(()),
        Some(Err(failure)) => Err(failure.clone().into()),
        None => Err(FailureKind::Usage.error(
            "--embed-all needs an embedding model",
            "Set EMBEDDING_MODEL to PROVIDER/NAME.",
        )),
    }
}

fn report_usage(session: Session, usage: Usage) {
    if usage.cost_usd != Some(0.0) {
        let tokens = usage.tokens();
        let cost = usage.cost_text();
        session.note(format!("embeddings: {tokens} tokens, {cost}"));
    }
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
