//! The tool calls that read, search, edit or run something in the private copy.

use schemars::JsonSchema;
use serde::Deserialize;

/// A tool call that the toolbox carries out.
///
/// Each variant is one tool, and its fields are the tool's arguments. The doc comments on variants
/// and fields are sent to the model as their descriptions, so editing one changes the prompt.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "name", content = "arguments", rename_all = "snake_case")]
pub enum Action {
    /// Show a file with line numbers, up to 500 lines at a time. The numbers are not part of the
    /// file.
    ReadFile {
        path: String,
        start_line: Option<usize>,
        end_line: Option<usize>,
    },

    /// List one folder.
    ListDirectory { path: String },

    /// Search the project's files for a regular expression. `path` is a file, a folder or a glob.
    /// `context` adds that many lines around each match, which often saves a read.
    SearchCode {
        pattern: String,
        path: Option<String>,
        context: Option<usize>,
        ignore_case: Option<bool>,
    },

    /// Show where a function, type or constant is defined and used. `name` is `parse` or
    /// `Parser.parse`.
    FindSymbol { name: String, path: Option<String> },

    /// List a source file's definitions with their lines, and its imports.
    OutlineFile { path: String },

    /// Find code by its syntax, as ast-grep does. `pattern` is code in which `$A` matches one node
    /// and `$$$` any number, such as `open($A, $$$)`.
    SearchStructure {
        pattern: String,
        path: Option<String>,
    },

    /// Find source code by what it does, when you do not know its names. `query` is a sentence, such
    /// as `where a failed request is tried again`. `path` is a file, a folder or a glob.
    SearchByMeaning { query: String, path: Option<String> },

    /// Show a skill's instructions, or with `path` another of its files.
    ReadSkill {
        name: String,
        path: Option<String>,
        start_line: Option<usize>,
    },

    /// Replace the one place where `old_str` occurs. Include enough lines to make it unique, or
    /// set `replace_all` to replace every one.
    StrReplaceInFile {
        path: String,
        old_str: String,
        new_str: String,
        replace_all: Option<bool>,
    },

    /// Create a file, or replace all of one. The file becomes part of the patch, so put no scratch
    /// work here.
    WriteFile { path: String, content: String },

    /// Delete a file.
    DeleteFile { path: String },

    /// Run a shell line in the repository's root, with the dependencies installed and no network.
    /// Scratch files belong in $TMPDIR. Changes to tracked files and moves of them join the patch;
    /// new files do not. Output over 10 kB loses its middle.
    RunCommand { command: String },

    /// Run the tests in `files` (files or folders), or all of them, and show the failures. `name`
    /// picks one test of those files, with its groups, such as `Suite::test_name` or
    /// `group > title`.
    RunTests {
        files: Option<Vec<String>>,
        name: Option<String>,
    },

    /// A call of a tool that is not built in, and so may be a plugin's. `arguments` is a JSON
    /// object. This variant is not described to the model.
    #[serde(skip)]
    PluginTool { name: String, arguments: String },
}

impl Action {
    /// Whether the action neither changes a file, nor runs anything, nor costs money.
    pub fn only_reads(&self) -> bool {
        matches!(
            self,
            Self::ReadFile { .. }
                | Self::ListDirectory { .. }
                | Self::SearchCode { .. }
                | Self::FindSymbol { .. }
                | Self::OutlineFile { .. }
                | Self::SearchStructure { .. }
                | Self::ReadSkill { .. }
        )
    }

    /// Returns the one file or folder that the action works on. A search has none.
    pub fn path(&self) -> Option<&str> {
        match self {
            Self::ReadFile { path, .. }
            | Self::ListDirectory { path }
            | Self::OutlineFile { path }
            | Self::StrReplaceInFile { path, .. }
            | Self::WriteFile { path, .. }
            | Self::DeleteFile { path } => Some(path),
            _ => None,
        }
    }
}
