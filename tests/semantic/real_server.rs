//! Tests semantic search with a real Ollama on loopback, and a real model of 23 million parameters.

use std::fs;
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

use super::project::{assert_finds_payments, shop};
use crate::context::locate_command::{locate, ranked_paths};
use crate::support::machine::{fetched_tool, free_port, stdout_of, wait_until};
use crate::support::{World, assert_has, assert_lacks};

/// A running Ollama, which stops when this is dropped.
struct Ollama {
    program: PathBuf,
    home: PathBuf,
    port: u16,
    server: Option<Child>,
}

impl Ollama {
    fn start(world: &World) -> Option<Self> {
        let mut ollama = Self {
            program: fetched_tool("ollama/bin/ollama")?,
            home: world.root.join("ollama"),
            port: free_port(),
            server: None,
        };
        let mut serve = ollama.command(&["serve"]);
        serve.stdout(Stdio::null()).stderr(Stdio::null());
        ollama.server = Some(serve.spawn().unwrap());
        wait_until("Ollama listens", || {
            TcpStream::connect(("127.0.0.1", ollama.port)).is_ok()
        });
        Some(ollama)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(arguments)
            .env_clear()
            .env("HOME", &self.home)
            .env("OLLAMA_HOST", format!("127.0.0.1:{}", self.port))
            .env("OLLAMA_NO_CLOUD", "1");
        command
    }

    /// Imports the model in `download` under the name `small`.
    fn import(&self, download: &Path) {
        let folder = self.home.join("import");
        fs::create_dir_all(&folder).unwrap();
        for entry in fs::read_dir(download).unwrap().flatten() {
            if entry.path().is_file() {
                fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
            }
        }

        // Ollama does not see subfolders, so the settings for pooling join the model's own.
        let read = |name: &str| fs::read_to_string(download.join(name)).unwrap();
        let mut settings: Value = serde_json::from_str(&read("config.json")).unwrap();
        let mut pooling: Value = serde_json::from_str(&read("1_Pooling/config.json")).unwrap();
        let pooling = pooling.as_object_mut().unwrap();
        settings.as_object_mut().unwrap().append(pooling);
        fs::write(folder.join("config.json"), settings.to_string()).unwrap();
        let modules = read("modules.json").replace("1_Pooling", ".");
        fs::write(folder.join("modules.json"), modules).unwrap();

        // Its threads wait for each other, which is very slow while other tests keep the cores busy.
        fs::write(folder.join("Modelfile"), "FROM .\nPARAMETER num_thread 1\n").unwrap();
        stdout_of(self.command(&["create", "small"]).current_dir(folder));
    }
}

impl Drop for Ollama {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            // Unlike a kill, this lets it stop the process that runs the model.
            let pid = rustix::process::Pid::from_child(server);
            let _ = rustix::process::kill_process(pid, rustix::process::Signal::TERM);
            let _ = server.wait();
        }
    }
}

#[test]
fn a_real_model_finds_code_that_shares_no_word_with_the_issue() {
    let mut world = shop(&[]);
    let (Some(model), Some(ollama)) = (fetched_tool("embedder"), Ollama::start(&world)) else {
        return;
    };
    ollama.import(&model);
    let url = format!("http://127.0.0.1:{}/v1", ollama.port);
    world.set_variable("OLLAMA_BASE_URL", &url);
    world.set_variable("EMBEDDING_MODEL", "ollama/small");

    assert_lacks(&assert_finds_payments(&world).stderr, "warning");

    // This issue is longer than the model's context, and its vectors come from the cache.
    let long_issue = format!("Uploaded images look blurry\n\n{}", "% ".repeat(2000));
    let result = locate(&world, &long_issue, &[]);
    assert_eq!(ranked_paths(&result)[0], "shop/gallery.py");
    assert_eq!(result.stderr, "");

    world.set_variable("EMBEDDING_MODEL", "ollama/absent");
    assert_has(&locate(&world, &long_issue, &[]).stderr, "not found");
}
