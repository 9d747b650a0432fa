//! The lasting ways in which an account, a token or a repository can differ from the plain one.

use fastrand::Rng;

use crate::support::World;
use crate::support::github::{PushRefusal, Ruleset};
use crate::support::machine::git;
use crate::support::model::{Billing, Listing, MODEL_API_KEY};

const ALL_BRANCHES: &str = "";
const HARMLESS_CHANCE: f64 = 0.2;
const OBSTACLE_CHANCE: f64 = 0.2;

/// A run must finish in spite of any number of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    BranchNamedPatchproof,
    BranchNamePattern,
    MessagePattern,
    SignedCommits,
    PersonalToken,
    NeedsFork,
    CommentsRefused,
    OutputLimit,
    NoUsage,
    NoModelList,
    CacheFieldsRefused,
    CollectorForGrpc,
}

const CONDITIONS: [Condition; 12] = [
    Condition::BranchNamedPatchproof,
    Condition::BranchNamePattern,
    Condition::MessagePattern,
    Condition::SignedCommits,
    Condition::PersonalToken,
    Condition::NeedsFork,
    Condition::CommentsRefused,
    Condition::OutputLimit,
    Condition::NoUsage,
    Condition::NoModelList,
    Condition::CacheFieldsRefused,
    Condition::CollectorForGrpc,
];

impl Condition {
    pub fn draw_some(random: &mut Rng) -> Vec<Self> {
        let all = CONDITIONS.into_iter();
        all.filter(|_| random.f64() < HARMLESS_CHANCE).collect()
    }

    pub fn apply(self, world: &mut World, provider: &str) {
        let add_rule = |ruleset| world.github.state().rulesets.push(ruleset);
        let pattern_rule = |rule, pattern| Ruleset::with_pattern(ALL_BRANCHES, rule, pattern);
        match self {
            Self::BranchNamedPatchproof => {
                git(&world.github.remote, &["branch", "patchproof", "trunk"]);
            }
            Self::BranchNamePattern => add_rule(pattern_rule("branch_name_pattern", "^fix/")),
            Self::MessagePattern => add_rule(pattern_rule("commit_message_pattern", "^fix: ")),
            Self::SignedCommits => add_rule(Ruleset::new(ALL_BRANCHES, "required_signatures")),
            Self::PersonalToken => world.github.state().token_is_personal = true,
            Self::NeedsFork => {
                world.github.state().read_only = true;
                world.github.state().fork_lag = Some(1);
            }
            Self::CommentsRefused => world.github.state().refuses_comments = true,
            Self::OutputLimit if provider == "GROQ" => {
                world.model.service().output_tokens_per_minute = Some(1000);
            }
            Self::OutputLimit => {}
            Self::NoUsage => world.model.service().billing = Billing::Nothing,
            Self::NoModelList => world.model.service().listing = Listing::Absent,
            Self::CacheFieldsRefused => {
                world.model.service().unknown_fields = vec!["prompt_cache_key", "session_id"];
            }
            Self::CollectorForGrpc => {
                world.set_variable("OTEL_EXPORTER_OTLP_ENDPOINT", "127.0.0.1:4317");
            }
        }
    }
}

/// No run can finish until the user removes this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    WrongModelKey,
    WrongModelName,
    NoPushRight,
    NoPullRequestRight,
    NoNewBranches,
    SecretInPush,
}

const OBSTACLES: [Obstacle; 6] = [
    Obstacle::WrongModelKey,
    Obstacle::WrongModelName,
    Obstacle::NoPushRight,
    Obstacle::NoPullRequestRight,
    Obstacle::NoNewBranches,
    Obstacle::SecretInPush,
];

impl Obstacle {
    pub fn draw(random: &mut Rng) -> Option<Self> {
        let obstacle = random.choice(OBSTACLES);
        obstacle.filter(|_| random.f64() < OBSTACLE_CHANCE)
    }

    pub fn can_be_known_in_advance(self) -> bool {
        self != Self::SecretInPush
    }

    pub fn apply(self, world: &mut World, provider: &str) {
        match self {
            Self::WrongModelKey => world.set_variable(&format!("{provider}_API_KEY"), "sk-wrong"),
            Self::WrongModelName => world.model.service().models = vec!["another-model"],
            Self::NoPushRight => {
                world.github.state().read_only = true;
                world.github.state().fork_lag = None;
            }
            Self::NoPullRequestRight => {
                let refusal = "Resource not accessible by integration";
                world.github.state().pull_request_refusal = Some(refusal);
            }
            Self::NoNewBranches => {
                for repo in ["octo/calc", "guest/calc-1"] {
                    let ruleset = Ruleset {
                        repo,
                        ..Ruleset::new(ALL_BRANCHES, "creation")
                    };
                    world.github.state().rulesets.push(ruleset);
                }
            }
            Self::SecretInPush => world.github.state().push_refusal = Some(PushRefusal::Secret),
        }
    }

    pub fn remove(self, world: &mut World, provider: &str) {
        match self {
            Self::WrongModelKey => {
                world.set_variable(&format!("{provider}_API_KEY"), MODEL_API_KEY)
            }
            Self::WrongModelName => world.model.service().models.clear(),
            Self::NoPushRight => world.github.state().read_only = false,
            Self::NoPullRequestRight => world.github.state().pull_request_refusal = None,
            Self::NoNewBranches => {
                let rulesets = &mut world.github.state().rulesets;
                rulesets.retain(|ruleset| ruleset.rules[0]["type"] != "creation");
            }
            Self::SecretInPush => world.github.state().push_refusal = None,
        }
    }
}
