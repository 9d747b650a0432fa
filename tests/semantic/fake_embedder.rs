//! A fake of `/v1/embeddings`. A vector counts the words of a text that belong to each of a few topics.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::support::World;
use crate::support::http_server::{Request, Response, Server};

const TOPICS: [[&str; 3]; 3] = [
    ["billed", "charge", "payment"],
    ["weather", "rain", "sunshine"],
    ["picture", "photo", "pixels"],
];
/// Each text is reported to have this many tokens.
pub const TOKENS_PER_TEXT: u64 = 10;

/// What the fake does in place of answering.
pub enum Fault {
    Respond(Response),
    NeverAnswer,
}

type FaultRule = Box<dyn FnMut(&[String]) -> Option<Fault> + Send>;

#[derive(Default)]
pub struct State {
    /// These are the texts of each request.
    pub batches: Vec<Vec<String>>,
    pub authorization: String,
    fault_rule: Option<FaultRule>,
}

pub struct FakeEmbedder {
    _server: Server,
    state: Arc<Mutex<State>>,
}

impl FakeEmbedder {
    /// Starts the fake, and makes it the embedding model of `world`.
    pub fn start(world: &mut World) -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared_state = state.clone();
        let server =
            Server::start(move |request| answer(&mut shared_state.lock().unwrap(), request));
        world.set_variable("EMBEDDING_MODEL", "local/topics");
        world.set_variable("EMBEDDING_BASE_URL", &format!("{}/v1", server.url));
        Self {
            _server: server,
            state,
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// `rule` sees the texts of each later request.
    pub fn fail_when(&self, rule: impl FnMut(&[String]) -> Option<Fault> + Send + 'static) {
        self.state().fault_rule = Some(Box::new(rule));
    }

    /// Returns the texts that were sent since the last call, without the query's batch.
    pub fn take_passages(&self) -> Vec<String> {
        let batches = std::mem::take(&mut self.state().batches);
        batches.into_iter().skip(1).flatten().collect()
    }
}

pub fn error(status: u16, message: &str) -> Option<Fault> {
    let body = json!({"error": {"message": message}});
    Some(Fault::Respond(Response::json(status, &body)))
}

fn answer(state: &mut State, request: &Request) -> Option<Response> {
    assert_eq!(request.path, "/v1/embeddings");
    let texts: Vec<String> = serde_json::from_value(request.json()["input"].take()).unwrap();
    state.authorization = request.header("authorization").into();
    state.batches.push(texts.clone());

    match state.fault_rule.as_mut().and_then(|rule| rule(&texts)) {
        Some(Fault::Respond(response)) => return Some(response),
        Some(Fault::NeverAnswer) => return None,
        None => {}
    }

    // The order is reversed, so that only the indexes tell which vector is which.
    let item = |(index, text): (usize, &String)| json!({"index": index, "embedding": vector(text)});
    let data: Vec<Value> = texts.iter().enumerate().rev().map(item).collect();
    let usage = json!({"prompt_tokens": TOKENS_PER_TEXT * texts.len() as u64});
    Some(Response::json(200, &json!({"data": data, "usage": usage})))
}

fn vector(text: &str) -> [usize; 3] {
    TOPICS.map(|words| words.iter().map(|word| text.matches(word).count()).sum())
}
