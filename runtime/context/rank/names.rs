//! Signals from a file's name and folder.

use foldhash::HashMap;

use super::query::Match;
use super::signals::{self, Table};
use super::{Ranker, with_role};
use crate::context::index::Role;
use crate::context::{paths, terms};

/// A name that is rarer than this in the code is no better a sign.
const RARE: f32 = 4.0;

impl Ranker<'_> {
    pub(super) fn weigh_names(&self, table: &mut Table) {
        let in_title = table.relative(self.match_part(paths::stem).map(|score| score.title));
        table.put(
            signals::NAME_IN_TITLE,
            in_title.into_iter().map(|share| share * share),
        );
        table.put_relative(
            signals::FOLDER,
            self.match_part(paths::folder).map(|score| score.whole),
        );

        let names: Vec<_> = self
            .files
            .iter()
            .map(|file| terms::of_name(paths::stem(file.path)))
            .collect();
        let mut namesakes: HashMap<_, f32> = HashMap::default();
        with_role(self.files, &names, Role::Code)
            .for_each(|name| *namesakes.entry(name).or_default() += 1.0);
        let named = |name| {
            let place = self.query.place(name)?;
            let rarity = (self.code.rarity[place].min(RARE) + 1.0) / (RARE + 1.0);
            Some(
                rarity
                    * (self.query.weight(place).whole / namesakes.get(&name).unwrap_or(&1.0))
                        .sqrt(),
            )
        };
        table.put(
            signals::NAMED,
            names.iter().map(|name| named(*name).unwrap_or(0.0)),
        );
    }

    /// BM25 over one `part` of each file's path.
    fn match_part(&self, part: fn(&str) -> &str) -> impl Iterator<Item = Match> {
        // Neighbours share their folder.
        let alike = self
            .files
            .chunk_by(|one, other| part(one.path) == part(other.path));
        let hits: Vec<_> = alike
            .flat_map(|files| vec![self.query.hits_in([part(files[0].path)]); files.len()])
            .collect();
        let among = self
            .query
            .collection(with_role(self.files, &hits, Role::Code));
        hits.into_iter()
            .map(move |hits| self.query.score(&hits, &among))
    }
}
