//! Examples of tests and rows whose ids change, because the patch moves, shifts or replaces them.

use super::example::{Example, check};
use crate::evidence::Verdict::{Failed, Unverified, Verified};

const TWO_ROWS: &[(&str, &str)] = &[("row", "test row: one, two")];
const ROW_IN_FRONT: &[(&str, &str)] = &[("row", "test row: zero, one, two")];
const ROW_REPLACED: &[(&str, &str)] = &[("row", "test row: one, six")];

#[test]
fn a_broken_row_is_not_excused_by_a_mended_one_that_failed_in_the_same_words() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_IN_FRONT,
        base: "row[one] fail: no, row[two] pass",
        after: "row[zero] pass, row[one] pass, row[two] fail: no",
        before: &["row[zero] pass, row[one] fail: no, row[two] pass"],
        old_tests: Some("row[one] pass, row[two] fail: no"),
        ..Example::default()
    };
    check(example, Failed, &["fixed row[one]", "broken row[two]"]);
}

#[test]
fn a_broken_row_is_not_excused_by_taking_the_number_of_a_mended_one() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_IN_FRONT,
        base: "row[0] pass, row[1] fail",
        after: "row[0] pass, row[1] fail, row[2] pass",
        before: &["row[0] pass, row[1] pass, row[2] fail"],
        old_tests: Some("row[0] fail, row[1] pass"),
        ..Example::default()
    };
    let findings = ["fixed row[2]", "broken row[1]", "changed row[0]"];
    check(example, Failed, &findings);
}

#[test]
fn a_red_row_that_only_gets_another_number_is_already_failing() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_IN_FRONT,
        base: "row pass, row fail: one message",
        after: "row pass, row pass, row fail: another message",
        before: &["row fail, row pass, row fail"],
        old_tests: Some("row pass, row fail"),
        ..Example::default()
    };
    check(example, Verified, &["fixed row", "already_failing row (3)"]);
}

#[test]
fn a_replaced_row_is_named_by_its_new_id() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_REPLACED,
        base: "row[one] pass, row[two] pass",
        after: "row[one] pass, row[six] pass",
        before: &["row[one] pass, row[six] fail"],
        old_tests: Some("row[one] pass, row[two] fail: why"),
        ..Example::default()
    };
    let changed = "changed row[two]: replaced by row[six]; why";
    let evidence = check(example, Verified, &["fixed row[six]", changed]);
    assert!(evidence.fixed[0].new);
}

#[test]
fn a_new_red_row_is_not_excused_by_the_red_row_that_it_replaces() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_REPLACED,
        base: "row[one] pass, row[two] fail",
        after: "row[one] pass, row[six] fail",
        before: &["row[one] pass, row[six] fail"],
        old_tests: Some("row[one] pass, row[two] fail"),
        ..Example::default()
    };
    check(example, Failed, &["broken row[six]"]);
}

#[test]
fn removing_a_numbered_row_that_would_fail_loses_it() {
    let example = Example {
        base_tests: ROW_IN_FRONT,
        patched_tests: TWO_ROWS,
        base: "row[0] pass, row[1] pass, row[2] pass",
        after: "row[0] pass, row[1] pass",
        old_tests: Some("row[0] fail, row[1] pass, row[2] pass"),
        ..Example::default()
    };
    check(example, Unverified, &["lost row[0]"]);
}

#[test]
fn a_red_test_may_be_renamed_but_not_rewritten_or_copied() {
    const NET: (&str, &str) = ("net", "test net: expect ping() == 1");
    const WEB: (&str, &str) = ("web", "test web:  expect ping() == 1");
    const WEB_EDITED: (&str, &str) = ("web", "test web: expect ping() != 1");
    let example = |patched_tests, after| Example {
        base_tests: &[NET],
        patched_tests,
        base: "net fail",
        after,
        old_tests: Some("net fail"),
        ..Example::default()
    };

    let renamed = Example {
        before: &["web fail"],
        ..example(&[WEB], "web fail")
    };
    check(renamed, Unverified, &["already_failing web"]);
    check(example(&[WEB_EDITED], "web fail"), Failed, &["broken web"]);
    let copied = example(&[NET, WEB], "net fail, web fail");
    check(copied, Failed, &["broken web", "already_failing net"]);
}

#[test]
fn a_test_whose_title_follows_the_code_is_changed_and_not_lost() {
    let retitled = Example {
        base: "first pass, limit10 pass",
        after: "first pass, limit20 pass",
        ..Example::default()
    };
    check(
        retitled,
        Unverified,
        &["changed limit10: is now called limit20"],
    );

    let one_fewer = Example {
        base: "csv pass, json pass, xml pass",
        after: "csv pass, yaml pass",
        ..Example::default()
    };
    check(one_fewer, Unverified, &["lost json", "lost xml"]);
}

#[test]
fn a_failing_test_that_a_namesake_hides_is_lost() {
    let example = Example {
        base_tests: &[("basic", "product")],
        patched_tests: &[("basic", "product sum")],
        redefined_name: Some("basic"),
        base: "basic pass",
        after: "basic pass",
        before: &["basic fail"],
        old_tests: Some("basic fail"),
        ..Example::default()
    };
    check(example, Unverified, &["fixed basic", "lost basic"]);
}

#[test]
fn a_failing_row_that_is_skipped_is_lost_although_a_new_row_takes_its_id() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_IN_FRONT,
        base: "row pass",
        after: "row pass, row skip",
        before: &["row fail, row skip"],
        old_tests: Some("row fail"),
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &["fixed row", "lost row", "not_run row (2)"],
    );
}

#[test]
fn a_red_test_that_is_only_grouped_and_formatted_is_already_failing() {
    let grouped = |patched_tests| Example {
        base_tests: &[("exact", "it('exact', () => { equal(calc.mul(1, 3), 3) })")],
        patched_tests,
        base: "exact fail",
        after: "calc.exact fail",
        before: &["calc.exact fail"],
        old_tests: Some("exact fail"),
        ..Example::default()
    };

    let formatted = &[(
        "calc.exact",
        "it(\"exact\", () => {\n  equal(calc.mul(1, 3), 3,);\n})",
    )];
    check(
        grouped(formatted),
        Unverified,
        &["already_failing calc.exact"],
    );

    let edited = &[(
        "calc.exact",
        "it('exact', () => { equal(calc.mul(1, 3), -3) })",
    )];
    check(grouped(edited), Failed, &["broken calc.exact"]);
}

#[test]
fn a_red_test_that_a_renamed_class_inherits_is_already_failing() {
    let example = Example {
        base_tests: &[("Old.own", "test own")],
        patched_tests: &[("New.own", "test own")],
        base: "Old.own pass, Old.shared fail",
        after: "New.own pass, New.shared fail, Extra.shared fail",
        before: &["New.own pass, New.shared fail, Extra.shared fail"],
        old_tests: Some("Old.own pass, Old.shared fail"),
        ..Example::default()
    };
    // One old failure excuses only one of the two.
    check(
        example,
        Failed,
        &["broken New.shared", "already_failing Extra.shared"],
    );
}

#[test]
fn a_row_with_a_new_id_in_each_run_is_lost_if_it_is_skipped_behind_a_red_one() {
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: ROW_IN_FRONT,
        base: "row[a] fail, row[b] pass",
        after: "row[c] pass, row[d] fail, row[e] skip",
        before: &["row[f] pass, row[g] fail, row[h] pass"],
        old_tests: Some("row[i] fail, row[j] skip"),
        ..Example::default()
    };
    check(
        example,
        Unverified,
        &["lost row[b]", "already_failing row[d]", "not_run row[e]"],
    );
}

#[test]
fn a_red_row_that_is_removed_does_not_excuse_the_row_that_breaks() {
    // The first row fails on before only because it runs without the rest of the suite.
    let example = Example {
        base_tests: TWO_ROWS,
        patched_tests: &[("row", "test row: one")],
        base: "row[a] pass, row[b] fail",
        after: "row[c] fail",
        before: &["row[d] fail"],
        old_tests: Some("row[e] fail, row[f] fail"),
        ..Example::default()
    };
    check(example, Failed, &["broken row[c]"]);
}

#[test]
fn a_new_red_test_is_not_inherited_if_the_class_of_the_removed_one_is_still_there() {
    let example = Example {
        base_tests: &[("Old.own", "test own")],
        patched_tests: &[("Old.own", "test own"), ("New.more", "test more")],
        base: "Old.own pass, Old.shared fail",
        after: "Old.own pass, New.more pass, New.shared fail",
        before: &["Old.own pass, New.more pass, New.shared fail"],
        old_tests: Some("Old.own pass, Old.shared fail"),
        ..Example::default()
    };
    check(example, Failed, &["broken New.shared"]);
}

#[test]
fn a_test_that_gives_its_place_to_one_of_another_title_is_lost() {
    let example = |base, after| Example {
        base,
        after,
        ..Example::default()
    };
    check(
        example("limit.is.30 pass", "limit.is.60 pass"),
        Unverified,
        &["changed limit.is.30"],
    );
    check(
        example("fast pass", "slow pass"),
        Unverified,
        &["lost fast"],
    );
}
