//! A fake model that speaks all three protocols and gives scripted answers.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::server::{Request, Response, Server};
use super::{model_rules, model_streams};

pub const KEY: &str = "sk-canary-model-key";

pub type Call = (&'static str, Value);

pub enum Answer {
    Calls(Vec<Call>),
    Text(&'static str),
    /// The token limit ends the reply in the middle of this call.
    CutOff(Call),
    /// These calls arrive whole, and then the stream reports an error.
    ErrorAfter(Vec<Call>),
    /// These calls arrive whole, and then the stream just ends.
    DroppedAfter(Vec<Call>),
    Raw(Response),
    Never,
    /// Does something while the run waits, then goes on to the next answer.
    Meanwhile(Box<dyn FnOnce() + Send>),
}

type Mind = Box<dyn FnMut(&Value) -> Answer + Send>;

#[derive(Default)]
struct State {
    script: VecDeque<Answer>,
    /// Answers in place of a script.
    mind: Option<Mind>,
    requests: Vec<Value>,
    refusals: Vec<String>,
}

pub struct FakeModel {
    pub server: Server,
    state: Arc<Mutex<State>>,
}

impl FakeModel {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        Self {
            server: Server::start(move |request| shared.lock().unwrap().handle(request)),
            state,
        }
    }

    /// Replaces the script, and forgets earlier requests.
    pub fn script(&self, answers: impl IntoIterator<Item = Answer>) {
        *self.state.lock().unwrap() = State {
            script: answers.into_iter().collect(),
            ..State::default()
        };
    }

    /// Answers each request by what is in it, however often and in whatever order requests come.
    pub fn think(&self, mind: impl FnMut(&Value) -> Answer + Send + 'static) {
        *self.state.lock().unwrap() = State {
            mind: Some(Box::new(mind)),
            ..State::default()
        };
    }

    pub fn requests(&self) -> Vec<Value> {
        self.state.lock().unwrap().requests.clone()
    }

    /// The requests that a real service would have refused as malformed, or that the script did not expect.
    pub fn refusals(&self) -> Vec<String> {
        self.state.lock().unwrap().refusals.clone()
    }

    /// All the text in one request's messages.
    pub fn prompt(&self, index: usize) -> String {
        fn gather(value: &Value) -> Vec<&str> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => items.iter().flat_map(gather).collect(),
                Value::Object(fields) => ["content", "text", "output"]
                    .iter()
                    .filter_map(|key| fields.get(*key))
                    .flat_map(gather)
                    .collect(),
                _ => Vec::new(),
            }
        }
        gather(history(&self.requests()[index])).join("\n")
    }

    /// The tool results of the working conversation, in order. For chat completions.
    pub fn results(&self) -> Vec<String> {
        let requests = self.requests();
        let last = requests
            .iter()
            .rfind(|request| request["tools"].as_array().unwrap().len() > 1)
            .unwrap();
        let results = last["messages"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|message| message["role"] == "tool");
        results
            .map(|message| message["content"].as_str().unwrap().to_owned())
            .collect()
    }
}

fn history(request: &Value) -> &Value {
    request.get("messages").unwrap_or(&request["input"])
}

/// How many of the model's replies a request holds. `None` for the review's.
pub fn turn(request: &Value) -> Option<usize> {
    let is_reply = |item: &&Value| {
        item["type"] == "reasoning" || item["role"] == "assistant" && item["type"].is_null()
    };
    let replies = history(request)
        .as_array()
        .unwrap()
        .iter()
        .filter(is_reply)
        .count();
    (request["tools"].as_array().unwrap().len() > 1).then_some(replies)
}

impl State {
    fn handle(&mut self, request: &Request) -> Option<Response> {
        let (body, anthropic) = (request.json(), request.path == "/v1/messages");
        let error = |status, kind, message: &str| {
            Some(Response::json(
                status,
                &json!({"type": "error", "error": {"type": kind, "message": message}}),
            ))
        };
        let uses_bearer = !anthropic || request.header("anthropic-version") >= "2026-10-21";
        let key = if uses_bearer {
            request
                .header("authorization")
                .trim_start_matches("Bearer ")
        } else {
            request.header("x-api-key")
        };
        if key != KEY {
            return error(
                401,
                "authentication_error",
                &format!("Incorrect API key provided: {key}"),
            );
        }
        if request.method == "GET" {
            return Some(Response::json(200, &json!({"data": []})));
        }
        let checked = match request.path.as_str() {
            "/v1/messages" if request.header("anthropic-version").is_empty() => {
                Err("anthropic-version is required".into())
            }
            "/v1/messages" => model_rules::messages(&body),
            "/v1/chat/completions" | "/openai/v1/chat/completions" => model_rules::chat(&body),
            "/v1/responses" => model_rules::responses(&body),
            other => Err(format!("there is no route {other}")),
        };
        self.requests.push(body.clone());
        let answer = checked.and_then(|()| {
            self.mind
                .as_mut()
                .map(|mind| mind(&body))
                .or_else(|| self.next_answer())
                .ok_or("the script has ended".to_owned())
        });
        match answer {
            Ok(Answer::Raw(response)) => Some(response),
            Ok(Answer::Never) => None,
            Ok(answer) => {
                let stream = match request.path.as_str() {
                    "/v1/messages" => model_streams::messages,
                    "/v1/responses" => model_streams::responses,
                    _ => model_streams::chat,
                };
                Some(Response::new(
                    200,
                    "text/event-stream",
                    stream(&answer, &body),
                ))
            }
            Err(problem) => {
                self.refusals.push(problem.clone());
                error(400, "invalid_request_error", &problem)
            }
        }
    }

    fn next_answer(&mut self) -> Option<Answer> {
        match self.script.pop_front()? {
            Answer::Meanwhile(action) => {
                action();
                self.next_answer()
            }
            answer => Some(answer),
        }
    }
}
