//! The fake model's server, and what a test can ask it about the requests that it received.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::answer::Answer;
use super::service::{Billing, Service, error_response};
use super::{rules, streams};
use crate::support::http_server::{Request, Response, Server};

/// A running fake model, which stops when this is dropped.
pub struct FakeModel {
    pub server: Server,
    state: Arc<Mutex<State>>,
    service: Arc<Mutex<Service>>,
}

impl FakeModel {
    /// Starts a model whose script is empty.
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let server_state = state.clone();
        let service = Arc::<Mutex<Service>>::default();
        let server_service = service.clone();
        let server = Server::start(move |request| {
            let service = server_service.lock().unwrap();
            server_state.lock().unwrap().handle(request, &service)
        });
        Self {
            server,
            state,
            service,
        }
    }

    /// Gives access to the switches for how the service behaves.
    pub fn service(&self) -> MutexGuard<'_, Service> {
        self.service.lock().unwrap()
    }

    /// Makes the model give `answers` in order, one for each request. It forgets earlier requests.
    pub fn set_script(&self, answers: impl IntoIterator<Item = Answer>) {
        *self.state.lock().unwrap() = State {
            script: answers.into_iter().collect(),
            ..State::default()
        };
    }

    /// Makes the model compute each answer from the request, for tests in which requests repeat or
    /// come in any order. It forgets earlier requests.
    pub fn answer_with(&self, responder: impl FnMut(&Value) -> Answer + Send + 'static) {
        *self.state.lock().unwrap() = State {
            responder: Some(Box::new(responder)),
            ..State::default()
        };
    }

    /// Returns the bodies of the requests since the script was last set.
    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// Returns the reason for each request that was rejected, either because a real service would
    /// call it malformed or because the script had ended.
    pub fn refusals(&self) -> Vec<String> {
        self.state.lock().unwrap().refusals.clone()
    }

    /// Returns all the text in the messages of the request at `index`, in any protocol.
    pub fn prompt(&self, index: usize) -> String {
        texts_in(history(&self.requests()[index])).join("\n")
    }

    /// Returns the tool results in the conversation that plans and edits, in order. This works only
    /// for Chat Completions, which a world uses by default.
    pub fn tool_results(&self) -> Vec<String> {
        let requests = self.requests();
        let last_request = requests
            .iter()
            .rfind(|request| !is_review(request))
            .unwrap();
        let messages = last_request["messages"].as_array().unwrap();
        messages
            .iter()
            .filter(|message| message["role"] == "tool")
            .map(|message| message["content"].as_str().unwrap().to_owned())
            .collect()
    }
}

/// Returns how many replies of the model a request already holds, so the first request of a run
/// gives 0. Returns `None` for a request of the review, which is a separate conversation.
pub fn turn_number(request: &Value) -> Option<usize> {
    if is_review(request) {
        return None;
    }
    let items = history(request).as_array().unwrap();
    Some(items.iter().filter(|item| starts_reply(item)).count())
}

/// A reply is one assistant message, except in the Responses protocol. There it is several typed
/// items, of which the first is the reasoning.
fn starts_reply(item: &Value) -> bool {
    let is_assistant_message = item["role"] == "assistant" && item["type"].is_null();
    is_assistant_message || item["type"] == "reasoning"
}

fn is_review(request: &Value) -> bool {
    offers_tool(request, "submit_review")
}

/// Whether a request is one of the conversation that writes the challenge tests.
pub fn is_challenge(request: &Value) -> bool {
    offers_tool(request, "submit_tests")
}

fn offers_tool(request: &Value, name: &str) -> bool {
    let mut tools = request["tools"].as_array().unwrap().iter();
    tools.any(|tool| tool["name"] == name || tool["function"]["name"] == name)
}

/// Returns the conversation so far, which the Responses protocol calls `input`.
fn history(request: &Value) -> &Value {
    request.get("messages").unwrap_or(&request["input"])
}

fn texts_in(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(texts_in).collect(),
        Value::Object(fields) => ["content", "text", "output"]
            .iter()
            .filter_map(|key| fields.get(*key))
            .flat_map(texts_in)
            .collect(),
        _ => Vec::new(),
    }
}

type Responder = Box<dyn FnMut(&Value) -> Answer + Send>;

#[derive(Default)]
struct State {
    script: VecDeque<Answer>,
    /// If this is set, it answers instead of the script.
    responder: Option<Responder>,
    requests: Vec<Value>,
    refusals: Vec<String>,
}

impl State {
    fn handle(&mut self, request: &Request, service: &Service) -> Option<Response> {
        if let Some(refusal) = service.refuse_credentials(request) {
            return Some(refusal);
        }
        if request.method == "GET" {
            return Some(service.answer_lookup(&request.path));
        }

        let body = request.json();
        self.requests.push(body.clone());
        match validate(request, &body).and_then(|()| self.next_answer(&body, service)) {
            Ok(Answer::Raw(response)) => Some(response),
            Ok(Answer::Never) => None,
            Ok(answer) => Some(stream_response(
                &request.path,
                &answer,
                &body,
                service.billing,
            )),
            Err(reason) => {
                self.refusals.push(reason.clone());
                Some(error_response(400, "invalid_request_error", &reason))
            }
        }
    }

    fn next_answer(&mut self, body: &Value, service: &Service) -> Result<Answer, String> {
        if let Some(refusal) = service.refuse_call(body) {
            return Ok(refusal);
        }
        if let Some(responder) = &mut self.responder {
            return Ok(responder(body));
        }
        loop {
            match self.script.pop_front() {
                Some(Answer::Meanwhile(action)) => action(),
                Some(answer) => return Ok(answer),
                None => return Err("the script has ended".to_owned()),
            }
        }
    }
}

fn validate(request: &Request, body: &Value) -> Result<(), String> {
    match request.path.as_str() {
        "/v1/messages" if request.header("anthropic-version").is_empty() => {
            Err("anthropic-version is required".into())
        }
        "/v1/messages" => rules::check_messages(body),
        "/v1/chat/completions" | "/openai/v1/chat/completions" => rules::check_chat(body),
        "/v1/responses" => rules::check_responses(body),
        other => Err(format!("there is no route {other}")),
    }
}

fn stream_response(path: &str, answer: &Answer, body: &Value, billing: Billing) -> Response {
    let stream = match (answer, path) {
        (Answer::RateLimitInStream(wait), _) => streams::encode_rate_limit(path, wait),
        (_, "/v1/messages") => streams::encode_messages(answer, body),
        (_, "/v1/responses") => streams::encode_responses(answer, body),
        _ => streams::encode_chat(answer, body, billing),
    };
    Response::new(200, "text/event-stream", stream)
}
