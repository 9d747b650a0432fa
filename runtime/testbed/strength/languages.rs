//! Loads the extractors that know the languages of a fix.

use globset::GlobSet;

use super::changed_file::ChangedFile;
use crate::plugin::Extractor;
use crate::testbed::state::Testbed;
use crate::workspace::glob_set;

struct Language {
    source_globs: GlobSet,
    test_globs: GlobSet,
    /// This is `None` if the fix does not need the plugin, or if that offers no mutations.
    extractor: Option<Extractor>,
}

/// Every extractor's claim to files. As in the index, the first claim wins.
pub(super) struct Languages(Vec<Language>);

impl Languages {
    /// Also returns the error of each plugin that does not load.
    pub fn load(testbed: &Testbed, fix: &[ChangedFile]) -> (Self, Vec<anyhow::Error>) {
        let mut languages = Self(Vec::new());
        let mut errors = Vec::new();
        let Some(chooser) = &testbed.runner_chooser else {
            return (languages, errors);
        };

        for skill in &chooser.skills {
            let Some(manifest) = skill.as_extractor() else {
                continue;
            };
            let source_globs = glob_set(&manifest.sources);
            let is_claimed = |file: &ChangedFile| {
                source_globs.is_match(&file.path) && languages.language_of(&file.path).is_none()
            };

            let mut extractor = None;
            if fix.iter().any(is_claimed) {
                match Extractor::load(&chooser.engine, &skill.name, &skill.component) {
                    Ok(plugin) => extractor = Some(plugin).filter(Extractor::has_mutations),
                    Err(error) => errors.push(error),
                }
            }
            languages.0.push(Language {
                source_globs,
                test_globs: glob_set(&manifest.tests),
                extractor,
            });
        }
        (languages, errors)
    }

    /// Returns the plugin for `path`, if that file is in one of the fix's languages.
    pub fn extractor_of(&self, path: &str) -> Option<&Extractor> {
        self.language_of(path)?.extractor.as_ref()
    }

    pub fn is_test_file(&self, path: &str) -> bool {
        self.language_of(path)
            .is_some_and(|language| language.test_globs.is_match(path))
    }

    fn language_of(&self, path: &str) -> Option<&Language> {
        let mut languages = self.0.iter();
        languages.find(|language| language.source_globs.is_match(path))
    }
}
