//! The few OTLP messages that a trace needs. The tags are those of opentelemetry-proto.

use prost::{Message, Oneof};
use serde_json::Value;

/// The body of one request to the collector.
#[derive(Message)]
pub struct ExportRequest {
    #[prost(message, repeated, tag = "1")]
    pub resource_spans: Vec<ResourceSpans>,
}

/// The spans that one program produced.
#[derive(Message)]
pub struct ResourceSpans {
    #[prost(message, optional, tag = "1")]
    pub resource: Option<Resource>,
    #[prost(message, repeated, tag = "2")]
    pub scope_spans: Vec<ScopeSpans>,
}

/// Describes the program that produced the spans.
#[derive(Message)]
pub struct Resource {
    #[prost(message, repeated, tag = "1")]
    pub attributes: Vec<Attribute>,
}

/// The spans that one library of the program produced.
#[derive(Message)]
pub struct ScopeSpans {
    #[prost(message, repeated, tag = "2")]
    pub spans: Vec<Span>,
}

/// One timed operation. `start` and `end` are in nanoseconds since the Unix epoch.
#[derive(Message)]
pub struct Span {
    #[prost(bytes, tag = "1")]
    pub trace_id: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub span_id: Vec<u8>,
    #[prost(bytes, tag = "4")]
    pub parent_span_id: Vec<u8>,
    #[prost(string, tag = "5")]
    pub name: String,
    #[prost(int32, tag = "6")]
    pub kind: i32,
    #[prost(fixed64, tag = "7")]
    pub start: u64,
    #[prost(fixed64, tag = "8")]
    pub end: u64,
    #[prost(message, repeated, tag = "9")]
    pub attributes: Vec<Attribute>,
    #[prost(message, optional, tag = "15")]
    pub status: Option<Status>,
}

pub const KIND_INTERNAL: i32 = 1;
pub const KIND_CLIENT: i32 = 3;
pub const STATUS_ERROR: i32 = 2;

/// Says whether a span's operation failed.
#[derive(Message)]
pub struct Status {
    #[prost(int32, tag = "3")]
    pub code: i32,
}

/// One key with its value.
#[derive(Message)]
pub struct Attribute {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, optional, tag = "2")]
    value: Option<AnyValue>,
}

#[derive(Message)]
struct AnyValue {
    #[prost(oneof = "Scalar", tags = "1, 3, 4")]
    value: Option<Scalar>,
}

#[derive(Oneof)]
enum Scalar {
    #[prost(string, tag = "1")]
    Text(String),
    #[prost(int64, tag = "3")]
    Integer(i64),
    #[prost(double, tag = "4")]
    Double(f64),
}

/// Turns the strings and numbers of a JSON object into attributes. Other values are left out.
pub fn attributes(object: &Value) -> Vec<Attribute> {
    let mut attributes = Vec::new();
    for (key, value) in object.as_object().into_iter().flatten() {
        if let Some(scalar) = scalar_of(value) {
            attributes.push(Attribute {
                key: key.clone(),
                value: Some(AnyValue {
                    value: Some(scalar),
                }),
            });
        }
    }
    attributes
}

fn scalar_of(value: &Value) -> Option<Scalar> {
    if let Some(text) = value.as_str() {
        return Some(Scalar::Text(text.to_owned()));
    }
    if let Some(integer) = value.as_i64() {
        return Some(Scalar::Integer(integer));
    }
    value.as_f64().map(Scalar::Double)
}
