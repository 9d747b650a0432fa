//! Calls the exports of a 0.1 extractor, and converts between its types and the host's.
//!
//! Indexing sends every source file through here, so no conversion copies text: the arguments are
//! borrowed, and the answers are moved.

use super::generated::context::ContextPre;
use super::generated::context::exports::patchproof::skill::extractor as wit;
use crate::plugin::adapter::ExtractorAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::extractor as host;

impl ExtractorAdapter for ContextPre<CallState> {
    fn extract(&self, call: Call, sources: &[host::Source]) -> CallResult<Vec<host::Outline>> {
        let sources: Vec<wit::Source> = sources.iter().map(Into::into).collect();
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_extractor();
            let outlines = exports.call_extract(store, &sources).await?;
            Ok(outlines.into_iter().map(Into::into).collect())
        })
    }

    fn facts(&self, call: Call, test_files: &[String]) -> CallResult<Vec<host::Fact>> {
        let test_files: Vec<&str> = test_files.iter().map(String::as_str).collect();
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_extractor();
            let facts = exports.call_facts(store, &test_files).await?;
            Ok(facts.into_iter().map(Into::into).collect())
        })
    }
}

impl<'a> From<&'a host::Source> for wit::Source<'a> {
    fn from(source: &'a host::Source) -> Self {
        Self {
            extension: &source.extension,
            text: &source.text,
        }
    }
}

impl From<wit::Outline> for host::Outline {
    fn from(outline: wit::Outline) -> Self {
        Self {
            definitions: outline.definitions.into_iter().map(Into::into).collect(),
            references: outline.references.into_iter().map(Into::into).collect(),
            imports: outline.imports,
            tests: outline.tests.into_iter().map(Into::into).collect(),
        }
    }
}

impl From<wit::Definition> for host::Definition {
    fn from(definition: wit::Definition) -> Self {
        Self {
            name: definition.name,
            scope: definition.scope,
            kind: definition.kind.into(),
            whole: definition.whole.into(),
            named_at: definition.named_at,
        }
    }
}

impl From<wit::Kind> for host::Kind {
    fn from(kind: wit::Kind) -> Self {
        match kind {
            wit::Kind::Function => Self::Function,
            wit::Kind::Type => Self::Type,
            wit::Kind::Value => Self::Value,
            wit::Kind::Module => Self::Module,
            wit::Kind::Test => Self::Test,
        }
    }
}

impl From<wit::Span> for host::Span {
    fn from(span: wit::Span) -> Self {
        Self {
            start: span.start,
            end: span.end,
        }
    }
}

impl From<wit::Fact> for host::Fact {
    fn from(fact: wit::Fact) -> Self {
        Self {
            topic: fact.topic,
            text: fact.text,
        }
    }
}
