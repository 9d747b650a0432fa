//! Compares the packages and the features of two runs of `cargo test`.

use super::sources;
use crate::names::mentions;
use crate::recipe::arguments::{Argument, Arguments, value_of};
use crate::target::Target;

/// Cargo's runner leaves such a feature out of its suite, and does not say so.
const UNTESTED_FEATURE_WORDS: &str = "internal docsrs rustc";

/// Tells whether `usual` tests the whole workspace, and `given` names only members.
pub fn covers_packages(target: &Target, usual: &Arguments, given: &Arguments) -> bool {
    let is_member = |argument: &Argument| {
        let mut packages = target.cargo_workspace().packages.iter();
        packages.any(|package| package.is_member && package.is_named(value_of(argument)))
    };
    usual.kept.iter().any(|words| *words == ["--workspace"]) && given.widening.iter().all(is_member)
}

/// Tells whether the runner builds the features of `given`, if it is given `usual`.
///
/// More features do not stand for fewer, because some code is built only without a feature.
pub fn covers_features(target: &Target, usual: &Arguments, given: &Arguments) -> bool {
    let workspace = target.cargo_workspace();
    let options = |arguments: &Arguments| -> Vec<String> {
        arguments.variant().into_iter().flatten().cloned().collect()
    };
    let features_of = |options: &[String]| {
        workspace.features(&Vec::from_iter(options.iter().map(String::as_str)))
    };
    let usual_options = options(usual);
    let given_options = options(given);
    // Cargo's runner adds a suite with all features by itself.
    if given_options == usual_options || given_options.iter().any(|it| it == "--all-features") {
        return true;
    }
    // Without a manifest that we can read, different options may mean different features.
    if workspace.packages.is_empty() {
        return false;
    }
    let usual_features = features_of(&usual_options);
    let given_features = features_of(&given_options);
    if given_features == usual_features {
        return true;
    }

    // It adds that suite only if one of the added features gates some code.
    let added_names = || {
        given_features
            .difference(&usual_features)
            .map(|(_, name)| name)
    };
    let is_untested =
        |name: &String| name.starts_with('_') || mentions(name, UNTESTED_FEATURE_WORDS);
    let is_gated =
        |text: &str| added_names().any(|name| text.contains(&format!("feature = \"{name}\"")));
    given_features == workspace.features(&["--all-features"])
        && !added_names().any(is_untested)
        && sources::any(target, is_gated)
}
