//! One run under faults, and the checks on how it ends.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::conditions::{Condition, Obstacle};
use crate::model::{BUGGY_SOURCE, FIXED_LINE, LASTING_FAULTS, MOVED_FILE, OLD_TEST, Provider};
use crate::support::machine::git;
use crate::support::model::Billing;
use crate::support::unreliable::{self, FaultInjector};
use crate::support::{CommandResult, World, assert_has};

/// Each entry is the prefix of a provider's variables, and a model.
const MODELS: [(&str, &str); 7] = [
    ("ANTHROPIC", "anthropic/claude-sonnet-5-5"),
    ("OPENAI", "openai/gpt-5.4-mini"),
    ("OPENROUTER", "openrouter/anthropic/claude-sonnet-5.5"),
    ("GROQ", "groq/openai/gpt-oss-120b"),
    ("GEMINI", "gemini/gemini-flash-latest"),
    ("MISTRAL", "mistral/mistral-small-latest"),
    ("LLM", "local/deepseek-chat"),
];
const PROVIDER_FAULT_CHANCE: f64 = 0.2;
const NETWORK_FAULT_CHANCE: f64 = 0.08;
/// These are the names of the network's faults, in the order in which the proxy counts them.
const NETWORK_FAULTS: [&str; 4] = ["429", "503", "lost reply", "cut reply"];

/// The fake provider counts this many tokens for each reply.
const TOKENS_PER_REPLY: u32 = 1050;
const PRICES: &str = "{ input = 100, output = 100, cached = 100 }";
const COST_PER_REPLY: f64 = 0.105;
/// Anthropic charges more for the 300 tokens of each prompt that it writes to its cache.
const ANTHROPIC_COST_PER_REPLY: f64 = 0.1125;
const TIME_LIMIT_MINUTES: u64 = 10;

/// A run whose reason has one of these has met more faults in a row than the retry policy sits out.
const SIGNS_OF_TOO_MANY_FAULTS: [&str; 6] = [
    "503",
    "connection closed",
    "end of file",
    "the stream",
    "Overloaded",
    "replies in a row",
];

#[derive(Debug)]
struct Limits {
    cost: f64,
    tokens: u32,
}

impl Limits {
    const AMPLE: Self = Self {
        cost: 100.0,
        tokens: 1_000_000,
    };

    /// Two runs in five get a limit that is near to what they need.
    fn draw(random: &mut Rng) -> Self {
        let mut limits = Self::AMPLE;
        match random.u32(..5) {
            0 => limits.cost = 0.1 + random.f64() * 0.8,
            1 => limits.tokens = random.u32(1000..9000),
            _ => {}
        }
        limits
    }
}

pub struct Trial {
    world: World,
    provider_name: &'static str,
    provider: Arc<Mutex<Provider>>,
    network: Arc<Mutex<FaultInjector>>,
    conditions: Vec<Condition>,
    obstacle: Option<Obstacle>,
    limits: Limits,
}

/// Returns the id of the tree that a run publishes when nothing goes wrong.
pub fn undisturbed_tree() -> String {
    let trial = Trial::undisturbed(MODELS[0], &mut Rng::with_seed(0));
    let ran = trial.run(&["run", "octo/calc#42"]);
    let tree = trial.published_tree(&ran);
    assert_has(&ran.read_output_file("patch"), FIXED_LINE);
    assert_has(&ran.read_output_file("patch"), MOVED_FILE);
    tree
}

impl Trial {
    fn undisturbed((provider_name, model): (&'static str, &str), random: &mut Rng) -> Self {
        let mut world = World::with_files(&[
            ("calc.sh", BUGGY_SOURCE),
            ("tests/check.sh", OLD_TEST),
            ("notes.txt", "Adding came first.\n"),
            (
                "patchproof.toml",
                "runner = 'command'\ntest = 'sh tests/check.sh'",
            ),
            (
                ".github/pull_request_template.md",
                "## Problem\n\n## Screenshots\n",
            ),
        ])
        .with_provider(provider_name);
        world.set_variable("LLM_MODEL", model);
        let config = format!("[models]\n\"{model}\" = {PRICES}");
        world.write_file("patchproof-home/config.toml", config);
        if provider_name == "ANTHROPIC" {
            world.model.service().required_workspace = Some("wrkspc_1");
            world.set_variable("ANTHROPIC_WORKSPACE_ID", "wrkspc_1");
        }
        if provider_name == "OPENROUTER" {
            let fee = COST_PER_REPLY / 20.0;
            let upstream_cost = random.bool().then_some(COST_PER_REPLY - fee);
            world.model.service().billing = Billing::OwnKey { fee, upstream_cost };
        }

        let provider = Arc::new(Mutex::new(Provider {
            random: random.fork(),
            fault_chance: 0.0,
            faults: Vec::new(),
            billed_replies: 0,
        }));
        let shared_provider = provider.clone();
        let model = &world.model;
        model.answer_with(move |request| shared_provider.lock().unwrap().answer(request));

        let network = Arc::new(Mutex::new(FaultInjector {
            random: random.fork(),
            ..FaultInjector::default()
        }));
        unreliable::put_proxies_in_front(&mut world, provider_name, &network);

        Self {
            world,
            provider_name,
            provider,
            network,
            conditions: Vec::new(),
            obstacle: None,
            limits: Limits::AMPLE,
        }
    }

    pub fn draw(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let model = random.choice(MODELS).unwrap();
        let mut trial = Self::undisturbed(model, &mut random);
        trial.set_fault_chances(PROVIDER_FAULT_CHANCE, NETWORK_FAULT_CHANCE);
        trial.limits = Limits::draw(&mut random);
        trial.conditions = Condition::draw_some(&mut random);
        trial.obstacle = Obstacle::draw(&mut random);

        for condition in &trial.conditions {
            condition.apply(&mut trial.world, trial.provider_name);
        }
        if let Some(obstacle) = trial.obstacle {
            obstacle.apply(&mut trial.world, trial.provider_name);
        }
        trial
    }

    /// Panics if a check fails. Otherwise it returns a line for each thing that is worth counting.
    pub fn run_and_check(mut self, expected_tree: &str) -> Vec<String> {
        let start = Instant::now();
        let mut ran = self.run(&["run", "octo/calc#42", "--comment"]);
        self.check_budget(&ran, start.elapsed());

        let mut events = self.fault_events();
        if ran.json["status"] == "verified" {
            events.push("ended with one pull request".into());
        } else {
            events.push(format!(
                "stopped, and was resumed: {}",
                self.check_stop(&ran)
            ));
            self.remove_all_that_stops_a_run();
            ran = self.run(&["runs", "resume"]);
        }
        assert_eq!(self.published_tree(&ran), expected_tree);
        events
    }

    fn run(&self, arguments: &[&str]) -> CommandResult {
        let flags = [
            format!("--max-cost={}", self.limits.cost),
            format!("--max-total-tokens={}", self.limits.tokens),
            format!("--max-minutes={TIME_LIMIT_MINUTES}"),
        ];
        let flags = flags.each_ref().map(String::as_str);
        self.world.run(&[arguments, &flags].concat())
    }

    fn set_fault_chances(&self, at_provider: f64, on_network: f64) {
        self.provider.lock().unwrap().fault_chance = at_provider;
        self.network.lock().unwrap().chance = on_network;
    }

    fn remove_all_that_stops_a_run(&mut self) {
        self.set_fault_chances(0.0, 0.0);
        self.limits = Limits::AMPLE;
        if let Some(obstacle) = self.obstacle {
            obstacle.remove(&mut self.world, self.provider_name);
        }
    }

    /// Compares the limits with the provider's bill, and not with what Patchproof reports.
    fn check_budget(&self, ran: &CommandResult, time: Duration) {
        let replies = self.provider.lock().unwrap().billed_replies;
        let cost_per_reply = match self.provider_name {
            "ANTHROPIC" => ANTHROPIC_COST_PER_REPLY,
            _ => COST_PER_REPLY,
        };
        let is_within_limits = f64::from(replies) * cost_per_reply <= self.limits.cost
            && replies * TOKENS_PER_REPLY <= self.limits.tokens
            && time.as_secs() <= TIME_LIMIT_MINUTES * 60;
        assert!(
            is_within_limits,
            "{replies} replies, {:?}:\n{}",
            self.limits, ran.stderr
        );
    }

    /// Checks a run that did not finish, and returns the cause. It must be one that was injected.
    fn check_stop(&self, ran: &CommandResult) -> &'static str {
        let message = ran.reason_and_hint();
        assert!(self.world.github.state().pulls.is_empty(), "{message}");
        let journal = ran.journal(&self.world);
        let has_edited = journal.iter().any(|event| {
            let calls = event["reply"]["calls"].to_string();
            event["reply"]["stop"] == "finished" && calls.contains("str_replace_in_file")
        });
        if has_edited {
            assert_has(&ran.read_output_file("patch"), FIXED_LINE);
        }

        let provider = self.provider.lock().unwrap();
        if self.obstacle.is_some_and(Obstacle::can_be_known_in_advance) {
            assert_eq!(
                provider.billed_replies, 0,
                "{:?}: {}",
                self.obstacle, ran.stderr
            );
            return "an obstacle, before spending";
        }
        let last_fault = provider.faults.last();
        if message.contains("GH013") && self.obstacle.is_some() {
            "a refused push"
        } else if last_fault.is_some_and(|fault| LASTING_FAULTS.contains(fault)) {
            "a quota or a long wait"
        } else if message.contains("Raise --max-") && self.has_tight_limit() {
            "its budget"
        } else if SIGNS_OF_TOO_MANY_FAULTS
            .iter()
            .any(|sign| message.contains(sign))
        {
            "too many faults in a row"
        } else {
            panic!("{:?} do not explain this:\n{}", self.conditions, ran.stderr);
        }
    }

    fn has_tight_limit(&self) -> bool {
        self.limits.cost < Limits::AMPLE.cost || self.limits.tokens < Limits::AMPLE.tokens
    }

    /// Checks that the run has opened the only pull request, and returns the id of its tree.
    fn published_tree(&self, ran: &CommandResult) -> String {
        ran.assert_status("verified", 0);
        let pull = self.world.github.only_pull();
        assert_eq!(ran.json["pr_url"], pull["html_url"]);

        let repo = pull["head"]["repo"]["full_name"].as_str().unwrap();
        let branch = pull["head"]["ref"].as_str().unwrap();
        let folder = self.world.root.join(format!("github/{repo}.git"));
        // A second commit would give a second line.
        git(
            &folder,
            &["log", "--format=%T", &format!("trunk..{branch}")],
        )
    }

    fn fault_events(&self) -> Vec<String> {
        let mut events = Vec::new();
        let conditions = self.conditions.iter();
        events.extend(conditions.map(|condition| format!("condition: {condition:?}")));
        events.extend(
            self.obstacle
                .map(|obstacle| format!("obstacle: {obstacle:?}")),
        );
        for fault in &self.provider.lock().unwrap().faults {
            events.push(format!("fault at the provider: {fault:?}"));
        }
        let counts = self.network.lock().unwrap().fault_counts;
        for (name, count) in NETWORK_FAULTS.into_iter().zip(counts) {
            events.extend((0..count).map(|_| format!("fault on the network: {name}")));
        }
        events
    }
}
