//! The handle through which a test sets up the fake GitHub and inspects it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::Value;

use super::app::App;
use super::pulls;
use super::state::State;
use crate::support::http_server::Server;

/// A running fake GitHub, which stops when this is dropped.
pub struct FakeGitHub {
    pub server: Server,
    /// The path of the bare repository behind `octo/calc`.
    pub remote: PathBuf,
    state: Arc<Mutex<State>>,
}

impl FakeGitHub {
    /// Starts a server for the git repositories under `root`, which the caller creates.
    pub fn start(root: &Path) -> Self {
        let state = Arc::new(Mutex::new(State::new(root)));
        let server_state = state.clone();
        let server =
            Server::start(move |request| Some(server_state.lock().unwrap().handle(request)));
        Self {
            server,
            remote: root.join("octo/calc.git"),
            state,
        }
    }

    /// Locks the state for reading or changing. The server answers nothing while the guard lives.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Returns a handle on the state, for a closure that changes it in the middle of a run.
    pub fn shared_state(&self) -> Arc<Mutex<State>> {
        self.state.clone()
    }

    /// Installs a GitHub App on the repository, and writes its new private key to `key_path`.
    pub fn install_app(&self, key_path: &Path) {
        self.state().app = Some(App::new(key_path));
    }

    /// Makes a person's fine-grained token the only valid one, and returns it.
    pub fn use_fine_grained_token(&self) -> String {
        let mut state = self.state();
        state.token_is_personal = true;
        state.token_is_fine_grained = true;
        state.valid_token()
    }

    /// Asserts that there is exactly one pull request, and returns it.
    #[track_caller]
    pub fn only_pull(&self) -> Value {
        let pulls = self.state().pulls.clone();
        assert_eq!(pulls.len(), 1, "{pulls:?}");
        pulls[0].clone()
    }

    /// Returns the names of the branches of `octo/calc`, in alphabetical order.
    pub fn branches(&self) -> Vec<String> {
        pulls::branches(&self.remote)
    }
}
