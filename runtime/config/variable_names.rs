//! Lists the variables that Patchproof reads, and says which of them are credentials.

use crate::model::PROVIDERS;

/// If one source sets both of these, the first wins.
pub const GITHUB_TOKENS: [&str; 2] = ["GITHUB_TOKEN", "GH_TOKEN"];

const SERVER_CREDENTIALS: [&str; 4] = [
    "PATCHPROOF_API_TOKEN",
    "GITHUB_WEBHOOK_SECRET",
    "GITHUB_SECRET",
    "GOOGLE_OAUTH_CLIENT_SECRET",
];

/// These are never read from `.env`, where they would most likely belong to some application.
const FLEET_CREDENTIALS: [&str; 4] = [
    "DATABASE_URL",
    "POSTGRES_VEC_URL",
    "REDIS_URL",
    "TEMPORAL_API_KEY",
];

const NON_CREDENTIALS: [&str; 22] = [
    "GITHUB_CLIENT",
    "GOOGLE_OAUTH_CLIENT_ID",
    "LLM_MODEL",
    "REVIEW_MODEL",
    "EMBEDDING_MODEL",
    "EMBEDDING_BASE_URL",
    "REASONING_EFFORT",
    "GITHUB_APP_ID",
    "GITHUB_PRIVATE_KEY_PATH",
    "GITHUB_INSTALLATION_ID",
    "MISTRAL_MODEL",
    "ANTHROPIC_VERSION",
    "ANTHROPIC_WORKSPACE_ID",
    "GITHUB_API_URL",
    "GITHUB_SERVER_URL",
    "MAX_RETRIES",
    "MAX_TOKENS",
    "CONTEXT_TOKENS",
    "SANDBOX_TIMEOUT",
    "BASE_BRANCH",
    "WORKSPACE_DIR",
    "CLONE_DIR",
];

/// Returns whether the variable `name` holds one of the credentials that Patchproof uses.
pub fn is_credential(name: &str) -> bool {
    dotenv_credentials().iter().any(|known| known == name) || FLEET_CREDENTIALS.contains(&name)
}

/// Returns every variable that `.env` may set. The file may be an application's, so nothing else is
/// taken from it.
pub fn dotenv_names() -> Vec<String> {
    let mut names = Vec::from(NON_CREDENTIALS.map(String::from));
    names.extend(dotenv_credentials());
    names.extend(PROVIDERS.iter().map(|provider| provider.url_variable()));
    names
}

/// Returns those of [`dotenv_names`] that hold credentials.
pub fn dotenv_credentials() -> Vec<String> {
    let mut names = Vec::new();
    names.extend(PROVIDERS.iter().map(|provider| provider.key_variable()));
    names.push("EMBEDDING_API_KEY".into());
    names.extend(GITHUB_TOKENS.map(String::from));
    names.extend(SERVER_CREDENTIALS.map(String::from));
    names
}
