//! Checks the parts of the OpenAPI document that generated clients depend on.

use serde_json::{Value, json};

use super::document;

fn document_json() -> Value {
    serde_json::to_value(document()).unwrap()
}

fn keys(object: &Value) -> Vec<&str> {
    let keys = object.as_object().unwrap().keys();
    keys.map(String::as_str).collect()
}

#[test]
fn the_document_matches_its_snapshot() {
    insta::assert_snapshot!("document", document().to_pretty_json().unwrap());
}

#[test]
fn each_operation_keeps_its_path_its_id_and_its_statuses() {
    let document = document_json();

    let mut operations = Vec::new();
    for (path, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let id = operation["operationId"].as_str().unwrap();
            let statuses = keys(&operation["responses"]).join(" ");
            operations.push(format!("{method} {path} {id} {statuses}"));
            assert_eq!(operation.get("tags"), None, "{path}");
        }
    }

    assert_eq!(
        operations,
        [
            "post /run startRun 202 400 401 403 429",
            "get /runs listRuns 200 400 401",
            "get /run/{id} getRun 200 401 404",
            "get /run/{id}/diff getDiff 200 401 404",
            "get /run/{id}/changes getChanges 200 401 404",
            "get /run/{id}/events getEvents 200 401 404",
            "post /run/{id}/approve approveRun 200 400 401 404 409",
            "post /run/{id}/reject rejectRun 200 400 401 404 409",
            "post /run/{id}/cancel cancelRun 200 400 401 404 409",
            "post /run/{id}/resume resumeRun 200 400 401 404 409",
            "post /webhook receiveWebhook 200 202 400 401 404 429",
            "get /summary getSummary 200 401",
            "get /metrics getMetrics 200 401",
            "get /health getHealth 200",
        ]
    );
}

#[test]
fn the_schemas_keep_their_names_and_every_reference_leads_to_one() {
    let document = document_json();

    let names = keys(&document["components"]["schemas"]);
    assert_eq!(
        names,
        [
            "Delivery",
            "NewRun",
            "Refusal",
            "Run",
            "RunDetails",
            "Terms"
        ]
    );

    for reference in document.to_string().split("#/components/schemas/").skip(1) {
        let (name, _rest) = reference.split_once('"').unwrap();
        assert!(names.contains(&name), "{name}");
    }
}

#[test]
fn only_the_webhook_and_the_health_check_need_no_token() {
    let document = document_json();

    assert_eq!(document["security"], json!([{"token": []}]));
    assert_eq!(
        document["components"]["securitySchemes"],
        json!({"token": {"type": "http", "scheme": "bearer"}})
    );
    for (path, methods) in document["paths"].as_object().unwrap() {
        let is_public = path == "/webhook" || path == "/health";
        let expected = is_public.then(|| json!([]));
        for operation in methods.as_object().unwrap().values() {
            assert_eq!(operation.get("security"), expected.as_ref(), "{path}");
        }
    }
}
