//! Checks the rules for readable code that a program can check.

use syn::visit::{self, Visit};
use syn::{Expr, Pat};

use super::sources::rust_sources;

#[test]
fn our_rust_code_keeps_the_rules() {
    let mut complaints = Vec::new();
    for folder in ["runtime", "plugins", "tests", "benchmarks"] {
        for (path, text) in rust_sources(folder) {
            for fault in faults_in(&text) {
                complaints.push(format!("{folder}/{path}: {fault}"));
            }
        }
    }

    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

#[test]
fn the_check_finds_each_kind_of_fault() {
    assert_eq!(faults_in("fn f() { let (a, b) = (1, 2); }").len(), 1);
    assert_eq!(faults_in("fn f(own: u8) {}").len(), 1);
    assert_eq!(faults_in("fn f(owner: u8) { let (a, b) = g(); }").len(), 0);
}

fn faults_in(text: &str) -> Vec<&'static str> {
    let mut finder = FaultFinder::default();
    finder.visit_file(&syn::parse_file(text).unwrap());
    finder.faults
}

#[derive(Default)]
struct FaultFinder {
    faults: Vec<&'static str>,
}

impl Visit<'_> for FaultFinder {
    fn visit_local(&mut self, statement: &syn::Local) {
        let binds_a_tuple = matches!(statement.pat, Pat::Tuple(_));
        // With `else`, the tuple matches several values at once, which is not packing.
        let builds_a_tuple = statement
            .init
            .as_ref()
            .is_some_and(|init| matches!(*init.expr, Expr::Tuple(_)) && init.diverge.is_none());
        if binds_a_tuple && builds_a_tuple {
            self.faults.push("give each binding its own `let`");
        }
        visit::visit_local(self, statement);
    }

    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        if binding.ident == "own" {
            self.faults.push("name `own` for what it holds");
        }
        visit::visit_pat_ident(self, binding);
    }
}
