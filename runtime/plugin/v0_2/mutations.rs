//! Calls the exports of the `mutation-source` world, and converts between its types and the host's.

use std::ops::Range;

pub use generated::MutationSourcePre;
use generated::exports::patchproof::skill::mutations as wit;

use crate::plugin::adapter::MutationsAdapter;
use crate::plugin::call::{Call, CallResult};
use crate::plugin::call_state::CallState;
use crate::plugin::types::mutations as host;

#[allow(missing_docs, clippy::undocumented_unsafe_blocks)]
mod generated {
    wasmtime::component::bindgen!({
        path: "wit/0.2.0",
        world: "mutation-source",
        exports: { default: async },
    });
}

impl MutationsAdapter for MutationSourcePre<CallState> {
    fn mutate(
        &self,
        call: Call,
        path: &str,
        text: &str,
        changed: &[Range<usize>],
    ) -> CallResult<Result<Vec<host::Mutation>, String>> {
        let source = source(path, text);
        let changed: Vec<wit::Span> = changed.iter().map(Into::into).collect();
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_mutations();
            let answer = exports.call_mutate(store, &source, &changed).await?;
            Ok(answer.map(|mutations| mutations.into_iter().map(Into::into).collect()))
        })
    }

    fn literals(
        &self,
        call: Call,
        path: &str,
        text: &str,
    ) -> CallResult<Result<Vec<host::Literal>, String>> {
        let source = source(path, text);
        call.run(async |store| {
            let instance = self.instantiate_async(&mut *store).await?;
            let exports = instance.patchproof_skill_mutations();
            let answer = exports.call_literals(store, &source).await?;
            Ok(answer.map(|literals| literals.into_iter().map(Into::into).collect()))
        })
    }
}

fn source(path: &str, text: &str) -> wit::Source {
    wit::Source {
        path: path.to_owned(),
        text: text.to_owned(),
    }
}

impl From<&Range<usize>> for wit::Span {
    fn from(range: &Range<usize>) -> Self {
        Self {
            start: range.start as u32,
            end: range.end as u32,
        }
    }
}

impl From<wit::Span> for Range<usize> {
    fn from(span: wit::Span) -> Self {
        span.start as usize..span.end as usize
    }
}

impl From<wit::Mutation> for host::Mutation {
    fn from(mutation: wit::Mutation) -> Self {
        Self {
            range: mutation.span.into(),
            replacement: mutation.replacement,
            probe: mutation.probe,
        }
    }
}

impl From<wit::Literal> for host::Literal {
    fn from(literal: wit::Literal) -> Self {
        Self {
            range: literal.span.into(),
            kind: match literal.kind {
                wit::LiteralKind::Text => host::LiteralKind::Text,
                wit::LiteralKind::Number => host::LiteralKind::Number,
                wit::LiteralKind::Collection => host::LiteralKind::Collection,
            },
            value: literal.value,
            is_compared: literal.is_compared,
        }
    }
}
