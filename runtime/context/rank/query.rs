//! The issue as weighted terms, and BM25 over a text's terms.

use foldhash::{HashMap, HashSet};

use crate::context::index::Bag;
use crate::context::terms::{self, Form, Term};

/// Words of any bug report. They are rare in code, so their rarity there would mislead.
const COMMON_WORDS: &str = "a about above actual actually after again all already also always am an and any anything appear are as \
    at be because been before behavior behaviour being believe below both bug but by can cannot com correct correctly could \
    current currently describe description did do does doesn don during each either even example expect expected few fine fix \
    follow following for from get getting github give go got had happen has have hello help here hi how however http https i if \
    in incorrect instead into is isn issue it its just know last latest let like look make may maybe me might more most much my need \
    no not note now of on one only or other our out please possible pr problem propose provide rather really recent report \
    reproduce reproduction result same say see seem should similar since so solution some something step still such suggest sure \
    than thank that the their them then there these they thing think this those though through to too traceback try up us \
    use used using ve very want was way we well were what when where whether which while who why will willing with without \
    work would wrong www you your";

/// How soon a term's repeats in the issue stop adding to its weight.
const REPEATS: f32 = 4.0;

/// A term's weight, or a text's score.
#[derive(Clone, Copy, Default)]
pub struct Match {
    /// By all of the issue.
    pub whole: f32,
    pub title: f32,
}

pub struct Query {
    places: HashMap<Term, usize>,
    /// Which terms may be in `places`, by their low bits. Most of a file's are not.
    sieve: Vec<bool>,
    weights: Vec<Match>,
}

/// The query's terms in one text.
#[derive(Clone, Default)]
pub struct Hits {
    /// Each one's place in the query, and its count.
    pub terms: Vec<(usize, u32)>,
    /// The text's length.
    pub words: u32,
}

/// BM25's view of some texts.
#[derive(Clone)]
pub struct Collection {
    /// Of each of the query's terms.
    pub rarity: Vec<f32>,
    pub usual_words: f32,
    /// BM25's k1.
    pub saturation: f32,
    /// BM25's b.
    pub length_penalty: f32,
}

impl Match {
    pub fn total(self) -> f32 {
        self.whole + 2.0 * self.title
    }
}

impl Hits {
    /// From the place of each hit.
    pub fn counting(mut places: Vec<usize>, words: u32) -> Self {
        places.sort_unstable();
        Self {
            terms: places
                .chunk_by(PartialEq::eq)
                .map(|same| (same[0], same.len() as u32))
                .collect(),
            words,
        }
    }
}

impl Query {
    pub fn new(title: &str, body: &str) -> Self {
        let common: HashSet<Term> = COMMON_WORDS
            .split_whitespace()
            .map(terms::of_name)
            .collect();
        let mut query = Self {
            places: HashMap::default(),
            sieve: vec![false; 1 << 16],
            weights: Vec::new(),
        };
        for (text, in_title) in [(title, true), (body, false)] {
            terms::each(text.as_bytes(), |term, _| {
                if !common.contains(&term) {
                    query.count(term, in_title);
                }
            });
        }
        for weight in query
            .weights
            .iter_mut()
            .flat_map(|Match { whole, title }| [whole, title])
        {
            *weight *= (REPEATS + 1.0) / (*weight + REPEATS);
        }
        query
    }

    fn count(&mut self, term: Term, in_title: bool) {
        let place = *self.places.entry(term).or_insert(self.weights.len());
        self.weights.resize(self.places.len(), Match::default());
        self.weights[place].whole += 1.0;
        self.weights[place].title += f32::from(in_title);
        self.sieve[usize::from(term as u16)] = true;
    }

    pub fn place(&self, term: Term) -> Option<usize> {
        if self.sieve[usize::from(term as u16)] {
            self.places.get(&term).copied()
        } else {
            None
        }
    }

    pub fn weight(&self, place: usize) -> Match {
        self.weights[place]
    }

    pub fn hits(&self, bag: Bag) -> Hits {
        Hits {
            terms: bag
                .counts()
                .filter_map(|(term, count)| Some((self.place(term)?, count)))
                .collect(),
            words: bag.words(),
        }
    }

    pub fn hits_in<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Hits {
        let (mut places, mut words) = (Vec::new(), 0);
        for text in texts {
            terms::each(text.as_bytes(), |term, form| {
                words += u32::from(form == Form::Word);
                places.extend(self.place(term));
            });
        }
        Hits::counting(places, words)
    }

    pub fn collection<'a>(&self, texts: impl IntoIterator<Item = &'a Hits>) -> Collection {
        let (mut holders, mut count, mut words) = (vec![0.0; self.weights.len()], 0.0, 0.0);
        for text in texts {
            text.terms
                .iter()
                .for_each(|(place, _)| holders[*place] += 1.0);
            (count, words) = (count + 1.0, words + text.words as f32);
        }
        Collection {
            rarity: holders
                .into_iter()
                .map(|holders: f32| ((count + 1.0) / (holders + 0.5)).ln())
                .collect(),
            usual_words: (words / f32::max(count, 1.0)).max(1.0),
            saturation: 2.0,
            length_penalty: 0.75,
        }
    }

    pub fn score(&self, hits: &Hits, among: &Collection) -> Match {
        let length = 1.0 + among.length_penalty * (hits.words as f32 / among.usual_words - 1.0);
        let mut score = Match::default();
        for &(place, count) in &hits.terms {
            let strength =
                among.rarity[place] * count as f32 / (count as f32 + among.saturation * length);
            score.whole += strength * self.weights[place].whole;
            score.title += strength * self.weights[place].title;
        }
        score
    }
}
