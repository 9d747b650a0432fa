//! Lists the jobs of a workflow that run on Linux, with those of the local workflows that it calls.

use std::rc::Rc;

use patchproof_sdk::repo;

use super::expression::Context;
use super::matrix;
use super::value::Value;
use crate::names::mentions;

const MAX_CALL_DEPTH: usize = 3;
const MAX_CALLS: usize = 200;
const MAX_VARIANTS: usize = 512;
const OTHER_SYSTEMS: &str = "windows win macos mac osx darwin freebsd";

pub struct Job {
    /// This names the file and the job for the user.
    pub place: String,
    /// These are the names of the file and the job, which hint at what it is for.
    pub names: String,
    /// This tells whether the job runs for ordinary commits, and not only at night or for a
    /// release.
    pub is_routine: bool,
    /// This is the workflow of another repository that the job calls. It then has no variants.
    pub remote_workflow: Option<String>,
    pub variants: Vec<Variant>,
}

/// A job as it runs for one entry of its matrix.
pub struct Variant {
    /// This is the matrix entry, after those of the jobs that call this one.
    pub entry: Vec<(String, Value)>,
    pub may_fail: bool,
    pub(super) context: Context,
    pub(super) workflow: Rc<Value>,
    pub(super) job: Rc<Value>,
}

impl Variant {
    pub fn services(&self) -> Vec<&str> {
        let services = self.job.get("services").entries().iter();
        services.map(|(name, _)| name.as_str()).collect()
    }

    /// Tells whether the workflow reads a variable in its own expressions, so that it is probably
    /// a constant of the workflow and not meant for any program.
    pub fn is_constant(&self, variable: &str) -> bool {
        refers_to(&self.workflow, &format!("env.{variable}"))
    }

    pub fn has_container(&self) -> bool {
        self.context.resolve(self.job.get("container")).truth() == Some(true)
    }

    pub fn machine(&self) -> String {
        self.context.resolve(self.job.get("runs-on")).all_text()
    }
}

/// A reference in a table of variables only passes the value on, so that does not count.
fn refers_to(value: &Value, name: &str) -> bool {
    let is_name_part = |c: char| c.is_alphanumeric() || c == '_';
    let mut entries = value.entries().iter();
    value
        .text()
        .split(name)
        .skip(1)
        .any(|rest| !rest.starts_with(is_name_part))
        || value.items().iter().any(|item| refers_to(item, name))
        || entries.any(|(key, inner)| key != "env" && refers_to(inner, name))
}

/// Returns the jobs of the workflow in `file`, or `None` if that is not valid YAML.
pub fn read_jobs(file: &str, text: &str) -> Option<Vec<Job>> {
    let workflow = Rc::new(Value::parse(text)?);
    let triggers = workflow.get("on");
    let has_trigger = |name: &str| {
        triggers.entries().iter().any(|(key, _)| key == name)
            || triggers.items().iter().any(|item| item.text() == name)
            || triggers.text() == name
    };
    let push = triggers.get("push");
    let is_for_tags = *push.get("tags") != Value::Null && *push.get("branches") == Value::Null;
    let is_for_pull_requests = ["pull_request", "merge_group"].into_iter().any(has_trigger);

    let mut reader = Reader {
        file,
        is_routine: is_for_pull_requests || (has_trigger("push") && !is_for_tags),
        jobs: Vec::new(),
        calls: 0,
    };
    let context = Context {
        event: if is_for_pull_requests {
            "pull_request"
        } else {
            "push"
        },
        inputs: Value::Map(default_inputs(triggers.get("workflow_call"))),
        ..Context::default()
    };
    reader.read(&workflow, context, &[], &[]);
    Some(reader.jobs)
}

/// Returns the default of each input that an action or a workflow declares.
pub(super) fn default_inputs(declaration: &Value) -> Vec<(String, Value)> {
    let inputs = declaration.get("inputs").entries().iter();
    inputs
        .map(|(name, input)| (name.clone(), input.get("default").clone()))
        .collect()
}

struct Reader<'a> {
    file: &'a str,
    is_routine: bool,
    jobs: Vec<Job>,
    calls: usize,
}

impl Reader<'_> {
    fn read(
        &mut self,
        workflow: &Rc<Value>,
        mut context: Context,
        callers: &[&str],
        callers_entry: &[(String, Value)],
    ) {
        context.add_variables(workflow.get("env"));
        for (id, job) in workflow.get("jobs").entries() {
            // An unknown condition mostly leaves out forks, or commits that change no code.
            if context.holds(job.get("if")) == Some(false) {
                continue;
            }
            let ids = [callers, &[id.as_str()]].concat();
            let job = Rc::new(job.clone());
            for entry in matrix::entries(&context.resolve(job.get("strategy").get("matrix"))) {
                let mut context = context.clone();
                let whole_entry = [callers_entry, entry.entries()].concat();
                context.matrix = entry;
                context.add_variables(job.get("env"));
                let may_fail = context.resolve(job.get("continue-on-error")) == Value::Bool(true);
                let variant = Variant {
                    entry: whole_entry,
                    may_fail,
                    context,
                    workflow: workflow.clone(),
                    job: job.clone(),
                };
                self.add(variant, &ids);
            }
        }
    }

    fn add(&mut self, variant: Variant, ids: &[&str]) {
        let called = variant.job.get("uses").text();
        if let Some(file) = called.strip_prefix("./").or(called.strip_prefix("$/")) {
            self.follow_call(file, &variant, ids);
        } else if !called.is_empty() {
            self.job(ids, &variant).remote_workflow = Some(called.to_owned());
        } else if !mentions(&variant.machine(), OTHER_SYSTEMS) {
            let variants = &mut self.job(ids, &variant).variants;
            if variants.len() < MAX_VARIANTS {
                variants.push(variant);
            }
        }
    }

    fn follow_call(&mut self, file: &str, caller: &Variant, ids: &[&str]) {
        self.calls += 1;
        if ids.len() > MAX_CALL_DEPTH || self.calls > MAX_CALLS {
            return;
        }
        let Some(workflow) = repo::text("", file).and_then(|text| Value::parse(&text)) else {
            return;
        };
        let mut inputs = default_inputs(workflow.get("on").get("workflow_call"));
        inputs.extend_from_slice(caller.context.resolve(caller.job.get("with")).entries());
        let context = Context {
            event: caller.context.event,
            inputs: Value::Map(inputs),
            ..Context::default()
        };
        self.read(&Rc::new(workflow), context, ids, &caller.entry);
    }

    /// Finds the job with these ids, or adds it.
    fn job(&mut self, ids: &[&str], variant: &Variant) -> &mut Job {
        let place = format!("{}, job {}", self.file, ids.join("/"));
        let index = self.jobs.iter().position(|job| job.place == place);
        let index = index.unwrap_or_else(|| {
            let file_name = self.file.rsplit('/').next().unwrap_or_default();
            let title = variant.job.get("name").text();
            let title = title.split("${{").next().unwrap_or_default();
            self.jobs.push(Job {
                place,
                names: format!("{file_name} {} {title}", ids.join(" ")),
                is_routine: self.is_routine,
                remote_workflow: None,
                variants: Vec::new(),
            });
            self.jobs.len() - 1
        });
        &mut self.jobs[index]
    }
}
