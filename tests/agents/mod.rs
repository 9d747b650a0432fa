//! Tests what Patchproof offers other coding agents: its hooks, its MCP server and its skill.

mod codex;
mod install;
mod mcp;
mod pre_commit;
mod stop_hook;
