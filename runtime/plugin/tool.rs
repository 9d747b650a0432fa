//! A component of the `tool` world. It runs on a thread of its own, and whatever it asks to change or
//! run is handed back to the caller, which owns the private copy.

use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Instant;

use anyhow::{Result, anyhow};

use super::Engine;
use super::imports::Call;
use super::tool_bindings::ToolPre;
pub use super::tool_bindings::exports::patchproof::skill::tools::Spec;
use super::tool_bindings::patchproof::skill::{edit, process, run};
use crate::workspace::Tree;

/// A call's clock stops while the host works for it, so the number of requests needs a limit.
const MOST_EFFECTS: usize = 200;

pub struct Tool {
    pub name: String,
    engine: Engine,
    component: ToolPre<Call>,
}

pub enum Effect {
    Replace {
        path: String,
        old: String,
        new: String,
    },
    Write {
        path: String,
        contents: String,
    },
    Delete {
        path: String,
    },
    Run {
        command: Vec<String>,
    },
}

/// What became of an [`Effect`], and the tree after it.
pub struct Effected {
    pub said: Result<String, String>,
    pub exit_status: Option<i32>,
    pub tree: Tree,
}

/// What only a tool's call has.
pub struct Link {
    situation: run::Situation,
    effects: Sender<Effect>,
    answers: Receiver<Effected>,
    count: usize,
}

impl Tool {
    pub fn load(engine: &Engine, name: &str, wasm: &[u8]) -> Result<Self> {
        let component = engine.load(name, wasm, "tool", ToolPre::new)?;
        Ok(Self {
            name: name.to_owned(),
            engine: engine.clone(),
            component,
        })
    }

    pub fn describe(&self, tree: &Tree, situation: &run::Situation) -> Result<Vec<Spec>> {
        let specs = self.engine.call(&self.name, Some(tree), async |store| {
            let (effects, answers) = (mpsc::channel().0, mpsc::channel().1);
            store.data_mut().link = Some(Link {
                situation: situation.clone(),
                effects,
                answers,
                count: 0,
            });
            let instance = self.component.instantiate_async(&mut *store).await?;
            instance.patchproof_skill_tools().call_describe(store).await
        })?;
        specs.map_err(|cause| anyhow!("the plugin {} failed in describe: {cause}", self.name))
    }

    /// The errors, from the outside in: the run cannot go on; the plugin failed; the model was wrong.
    pub fn call(
        &self,
        (name, arguments): (&str, &str),
        tree: &Tree,
        situation: &run::Situation,
        mut serve: impl FnMut(Effect) -> Result<Effected>,
    ) -> Result<Result<Result<String, String>>> {
        let ((effects, asked), (answer, answers)) = (mpsc::channel(), mpsc::channel());
        let link = Link {
            situation: situation.clone(),
            effects,
            answers,
            count: 0,
        };
        let answered = std::thread::scope(|scope| {
            let plugin = scope.spawn(|| {
                self.engine.call(&self.name, Some(tree), async |store| {
                    store.data_mut().link = Some(link);
                    let instance = self.component.instantiate_async(&mut *store).await?;
                    instance
                        .patchproof_skill_tools()
                        .call_call(store, name, arguments)
                        .await
                })
            });
            // This ends when the plugin's store is dropped, and drops the channels if it fails.
            asked
                .into_iter()
                .try_for_each(move |effect| serve(effect).map(|done| drop(answer.send(done))))?;
            plugin
                .join()
                .map_err(|_| anyhow!("calling the plugin {} crashed", self.name))?
        })?;
        Ok(answered.map_err(|cause| anyhow!("the plugin {} failed in {name}: {cause}", self.name)))
    }
}

impl Call {
    fn ask(&mut self, effect: Effect) -> Result<(String, Option<i32>), String> {
        let refusal = || "only a tool's `call` may edit or run commands".to_owned();
        let (link, started) = (self.link.as_mut().ok_or_else(refusal)?, Instant::now());
        link.count += 1;
        if link.count > MOST_EFFECTS {
            return Err(format!(
                "one call may make {MOST_EFFECTS} edits and commands"
            ));
        }
        let done = link
            .effects
            .send(effect)
            .ok()
            .and_then(|()| link.answers.recv().ok())
            .ok_or_else(refusal)?;
        self.deadline.extend(started.elapsed());
        self.tree = Some(done.tree);
        done.said.map(|said| (said, done.exit_status))
    }
}

impl run::Host for Call {
    /// A runner or an extractor that imports this learns nothing.
    fn current(&mut self) -> run::Situation {
        self.link
            .as_ref()
            .map_or_else(run::Situation::blank, |link| link.situation.clone())
    }
}

impl run::Situation {
    pub fn blank() -> Self {
        let issue = run::Issue {
            number: None,
            title: String::new(),
            body: String::new(),
            comments: Vec::new(),
        };
        Self {
            stage: run::Stage::LoadContext,
            issue,
            plan: None,
            status: None,
        }
    }
}

impl edit::Host for Call {
    fn replace(&mut self, path: String, old: String, new: String) -> Result<String, String> {
        Ok(self.ask(Effect::Replace { path, old, new })?.0)
    }

    fn write(&mut self, path: String, contents: String) -> Result<String, String> {
        Ok(self.ask(Effect::Write { path, contents })?.0)
    }

    fn delete(&mut self, path: String) -> Result<String, String> {
        Ok(self.ask(Effect::Delete { path })?.0)
    }
}

impl process::Host for Call {
    fn run(&mut self, command: Vec<String>) -> Result<process::Finished, String> {
        self.ask(Effect::Run { command })
            .map(|(output, exit_status)| process::Finished {
                exit_status,
                output,
            })
    }
}
