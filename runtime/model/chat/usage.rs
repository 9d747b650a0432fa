//! Reading the tokens and the cost that a Chat Completions server reports.

use serde_json::Value;

use crate::model::facts::Facts;
use crate::model::usage::Usage;

/// Returns the `usage` object of a chunk, if it has one. Groq and Kimi each have their own place.
pub fn find_report(chunk: &Value) -> Option<&Value> {
    ["/usage", "/x_groq/usage", "/choices/0/usage"]
        .into_iter()
        .filter_map(|pointer| chunk.pointer(pointer))
        .find(|report| report.is_object())
}

/// Reads a `usage` object, which may be null.
pub fn read_report(report: &Value, facts: &Facts) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let input_details = &report["prompt_tokens_details"];
    let input_tokens = count(&report["prompt_tokens"]);
    // Gemini bills its thinking, but counts it only in `total_tokens`.
    let non_input_tokens = count(&report["total_tokens"]).saturating_sub(input_tokens);
    // DeepSeek and Kimi each have their own name for the cached tokens.
    let cached_tokens = count(&input_details["cached_tokens"])
        .max(count(&report["prompt_cache_hit_tokens"]))
        .max(count(&report["cached_tokens"]));

    let mut usage = Usage {
        input_tokens,
        output_tokens: count(&report["completion_tokens"]).max(non_input_tokens),
        cached_tokens,
        ..Usage::default()
    };
    let listed_cost = facts.cost_usd(&usage, count(&input_details["cache_write_tokens"]));
    usage.cost_usd = cost(report, listed_cost);
    usage
}

/// What the server says that it charged is more exact than the cost from our price list.
fn cost(report: &Value, listed_cost: Option<f64>) -> Option<f64> {
    let positive = |value: &Value| value.as_f64().filter(|cost| *cost > 0.0);
    let charged = positive(&report["cost"]);
    match report["is_byok"].as_bool() {
        // With the user's own provider key, OpenRouter charges only a fee, and the provider the rest.
        Some(true) => {
            let upstream_cost = positive(&report["cost_details"]["upstream_inference_cost"]);
            Some(upstream_cost.or(listed_cost)? + charged.unwrap_or(0.0))
        }
        // Only here does zero mean free. Gateways also report it for a model whose price they lack.
        Some(false) if report["cost"] == 0.0 => Some(0.0),
        _ => charged.or(listed_cost),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_cost_that_is_billed_elsewhere_is_added_or_unknown() {
        let upstream = json!({"upstream_inference_cost": 2.0});
        for (report, listed_cost, expected) in [
            (
                json!({"cost": 0.5, "is_byok": true, "cost_details": upstream}),
                None,
                Some(2.5),
            ),
            (
                json!({"cost": 2.0, "is_byok": false, "cost_details": upstream}),
                None,
                Some(2.0),
            ),
            (json!({"cost": 0.5, "is_byok": true}), None, None),
            (json!({"cost": 0.5, "is_byok": true}), Some(1.0), Some(1.5)),
            (json!({"cost": 0, "is_byok": false}), Some(1.0), Some(0.0)),
            (json!({"cost": 0}), None, None),
            (json!({"cost": 0}), Some(1.0), Some(1.0)),
            (json!({"cost": -1}), None, None),
        ] {
            assert_eq!(cost(&report, listed_cost), expected, "{report}");
        }
    }
}
