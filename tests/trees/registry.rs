//! A fake package registry for pip, npm, Go and Cargo. It has one package, `minor`, in the releases
//! 1.0.0 and 1.1.0. Each exports its own minor version as a number.

use std::io::{Cursor, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::World;
use crate::support::http_server::{Response, Server};

const MINORS: [u8; 2] = [0, 1];
const GO_MODULE: &str = "example.test/minor";

/// Each file is a path and its text.
type Files = Vec<(String, String)>;

pub struct Registry {
    server: Server,
    is_down: Arc<AtomicBool>,
}

impl Registry {
    /// Starts the registry, and makes it the only one that the world's package managers know.
    pub fn serve(world: &mut World) -> Self {
        let is_down = Arc::<AtomicBool>::default();
        let has_outage = is_down.clone();
        let server = Server::start(move |request| {
            let url = format!("http://{}", request.header("host"));
            Some(if has_outage.load(Ordering::SeqCst) {
                Response::new(502, "text/plain", "")
            } else if let Some((_, body)) =
                pages(&url).into_iter().find(|page| page.0 == request.path)
            {
                Response::new(200, "text/html", body)
            } else {
                Response::new(404, "text/plain", "")
            })
        });

        let registry = Self { server, is_down };
        registry.configure(world);
        registry
    }

    /// Makes every request fail from now on, as a proxy does when its upstream is gone.
    pub fn go_down(&self) {
        self.is_down.store(true, Ordering::SeqCst);
    }

    fn configure(&self, world: &mut World) {
        let url = &self.server.url;
        world.variables.remove("PIP_NO_INDEX");
        world.set_variable("PIP_INDEX_URL", &format!("{url}/pip"));
        world.write_file("home/.config/pip/pip.conf", "[global]\nretries = 0\n");
        world.write_file(
            "home/.npmrc",
            format!("registry={url}/npm/\nfetch-retries=0\n"),
        );
        world.set_variable("GOPROXY", &format!("{url}/go"));
        world.set_variable("GOSUMDB", "off");
        let cargo_settings = format!(
            "net.retry = 0\n\
             http.multiplexing = false\n\
             source.crates-io.replace-with = 'fake'\n\
             source.fake.registry = 'sparse+{url}/cargo/'\n"
        );
        world.write_file("home/.cargo/config.toml", cargo_settings);
    }
}

/// Returns every path that the registry serves, with its contents.
fn pages(url: &str) -> Vec<(String, Vec<u8>)> {
    let mut pages = Vec::new();
    let mut wheel_links = String::new();
    let mut npm_versions = json!({});
    let mut crate_index = String::new();

    for minor in MINORS {
        let version = format!("1.{minor}.0");

        let wheel_path = format!("/minor-{version}-py3-none-any.whl");
        wheel_links += &format!("<a href='{wheel_path}'>wheel</a>");
        pages.push((wheel_path, zip(&wheel_files(minor))));

        let tarball_path = format!("/minor-{version}.tgz");
        let dist = json!({"tarball": format!("{url}{tarball_path}")});
        npm_versions[&version] = json!({"name": "minor", "version": version, "dist": dist});
        pages.push((tarball_path, tar_gz(&npm_files(minor))));

        let go_path = format!("/go/{GO_MODULE}/@v/v{version}");
        let go_info = json!({"Version": format!("v{version}")});
        pages.push((format!("{go_path}.info"), go_info.to_string().into()));
        pages.push((format!("{go_path}.mod"), go_mod().into()));
        pages.push((format!("{go_path}.zip"), zip(&go_files(minor))));

        let archive = tar_gz(&crate_files(minor));
        let checksum = format!("{:x}", Sha256::digest(&archive));
        let entry = json!({"name": "minor", "vers": version, "cksum": checksum, "deps": [],
                           "features": {}});
        crate_index += &format!("{entry}\n");
        pages.push((format!("/crates/minor/{version}/download"), archive));
    }

    let npm_package = json!({"name": "minor", "versions": npm_versions});
    let cargo_config = json!({"dl": format!("{url}/crates")});
    for (path, text) in [
        ("/pip/minor/", wheel_links),
        ("/npm/minor", npm_package.to_string()),
        ("/cargo/config.json", cargo_config.to_string()),
        ("/cargo/mi/no/minor", crate_index),
    ] {
        pages.push((path.into(), text.into()));
    }
    pages
}

fn wheel_files(minor: u8) -> Files {
    let folder = format!("minor-1.{minor}.0.dist-info");
    let metadata = format!("Metadata-Version: 2.1\nName: minor\nVersion: 1.{minor}.0\n");
    let wheel = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n";
    vec![
        ("minor.py".into(), format!("NUMBER = {minor}")),
        (format!("{folder}/METADATA"), metadata),
        (format!("{folder}/WHEEL"), wheel.into()),
        (format!("{folder}/RECORD"), String::new()),
    ]
}

fn npm_files(minor: u8) -> Files {
    let manifest = json!({"name": "minor", "version": format!("1.{minor}.0")});
    vec![
        ("package/package.json".into(), manifest.to_string()),
        (
            "package/index.js".into(),
            format!("exports.number = {minor};"),
        ),
    ]
}

fn go_mod() -> String {
    format!("module {GO_MODULE}\n")
}

fn go_files(minor: u8) -> Files {
    let folder = format!("{GO_MODULE}@v1.{minor}.0");
    vec![
        (format!("{folder}/go.mod"), go_mod()),
        (
            format!("{folder}/minor.go"),
            format!("package minor\nconst Number = {minor}\n"),
        ),
    ]
}

/// Returns a `go.sum` file with the checksums of one release.
pub fn go_sum(minor: u8) -> String {
    let checksum = |files: Files| {
        let mut summary = String::new();
        for (path, text) in files {
            summary += &format!("{:x}  {path}\n", Sha256::digest(text));
        }
        BASE64_STANDARD.encode(Sha256::digest(summary))
    };
    let release = format!("{GO_MODULE} v1.{minor}.0");
    let module_checksum = checksum(go_files(minor));
    let manifest_checksum = checksum(vec![("go.mod".into(), go_mod())]);
    format!("{release} h1:{module_checksum}\n{release}/go.mod h1:{manifest_checksum}\n")
}

fn crate_files(minor: u8) -> Files {
    let folder = format!("minor-1.{minor}.0");
    let manifest = format!("[package]\nname = 'minor'\nversion = '1.{minor}.0'\nedition = '2021'");
    vec![
        (format!("{folder}/Cargo.toml"), manifest),
        (
            format!("{folder}/src/lib.rs"),
            format!("pub const NUMBER: u8 = {minor};"),
        ),
    ]
}

fn zip(files: &Files) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (path, text) in files {
        let options = zip::write::SimpleFileOptions::default();
        archive.start_file(path, options).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn tar_gz(files: &Files) -> Vec<u8> {
    let compressor = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let mut archive = tar::Builder::new(compressor);
    for (path, text) in files {
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        archive
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}
