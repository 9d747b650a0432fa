//! Makes sure, before anything is spent, that the repository's rules will let the commit in.

use anyhow::Result;

use super::commit_maker::CommitMaker;
use super::commit_style::CommitFormat;
use super::destination::{BranchTips, choose_destination};
use super::requirements::{Severity, Violation, of_kind};
use super::signed_commit::SigningRoute;
use crate::failure::FailureKind;
use crate::github::RuleKind;
use crate::prepare;
use crate::run::{Run, RunRepository, Upstream};
use crate::workspace::Checkout;

/// Makes the choices that publishing will make. Fails if even the best would surely be refused, and
/// warns if it may be.
pub fn check_rules(
    run: &Run,
    repository: &RunRepository,
    upstream: &Upstream,
    tips: &BranchTips,
) -> Result<()> {
    let destination = choose_destination(run, repository, upstream, tips)?;
    report(run, &destination.violations)?;

    let maker = match CommitMaker::choose(run, repository, upstream, &destination) {
        Ok(maker) => maker,
        // An outage may be over by the time of the push.
        Err(error) => {
            run.session().check_interrupt()?;
            run.session().warn(format!(
                "It is unknown whether GitHub can make a commit that meets the rules: {error:#}"
            ));
            return Ok(());
        }
    };
    report(run, &maker.violations)?;
    announce_maker(run, repository, &maker);

    let requirements = &destination.requirements;
    if of_kind(requirements, RuleKind::CommitMessagePattern).count() > 0 {
        let base = prepare::commit_tree(repository, repository.base)?;
        let format = CommitFormat::of(repository, &base)?;
        let message = format.best_message(run, &maker.author, requirements);
        report(run, &message.violations)?;
    }
    Ok(())
}

fn report(run: &Run, violations: &[Violation]) -> Result<()> {
    for Violation {
        severity,
        problem,
        hint,
    } in violations
    {
        let consequence = match severity {
            Severity::Bypassed => continue,
            Severity::BlocksMerge => "The pull request may need rework before it can be merged",
            Severity::MayBlockPush => "GitHub may refuse the push",
            Severity::BlocksPush => {
                let message = format!("GitHub would refuse the push, as {problem}");
                return Err(FailureKind::External.error(message, *hint));
            }
        };
        run.session()
            .warn(format!("{consequence}, as {problem}. {hint}"));
    }
    Ok(())
}

fn announce_maker(run: &Run, repository: &RunRepository, maker: &CommitMaker) {
    let session = run.session();
    match maker.signing_route {
        Some(SigningRoute::GitDatabase) => session.note("GitHub will make and sign the commit"),
        Some(SigningRoute::TemporaryBranch) => session.note(
            "GitHub will make and sign the commit, unless it writes a link or an executable file",
        ),
        None if Checkout::signs_commits(repository.checkout.as_ref()) => session.warn(
            "Git's commit.gpgsign is on, but Patchproof does not use your key, so its commit will \
             be unsigned. To sign it yourself, pass --no-pr and commit the patch.",
        ),
        None => {}
    }
}
