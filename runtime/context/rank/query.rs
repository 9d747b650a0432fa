//! Turns the issue into a search query, and finds the query's terms in a text.

use foldhash::{HashMap, HashSet};

use super::issue_parts::IssueParts;
use crate::context::index::TermBag;
use crate::context::terms::{self, Term, TermKind};

/// Words that any bug report uses, which are left out of the query. They are rare in code, so BM25
/// would take a chance match in a comment for strong evidence.
const STOP_WORDS: &str = "\
    a about above actual actually after again all already also always am an and any anything \
    appear are as at be because been before behavior behaviour being believe below both bug but \
    by can cannot com correct correctly could current currently describe description did do does \
    doesn don during each either even example expect expected few fine fix follow following for \
    from get getting github give go got had happen has have hello help here hi how however http \
    https i if in incorrect instead into is isn issue it its just know last latest let like look \
    make may maybe me might more most much my need no not note now of on one only or other our \
    out please possible pr problem propose provide rather really recent report reproduce \
    reproduction result same say see seem should similar since so solution some something step \
    still such suggest sure than thank that the their them then there these they thing think this \
    those though through to too traceback try up us use used using ve very want was way we well \
    were what when where whether which while who why will willing with without work would wrong \
    www you your";

/// A term's repeats in the issue add less and less to its weight, as they do in a text under BM25.
/// This is the `k1` of that curve.
const QUERY_K1: f32 = 4.0;
/// A title names the problem in few words, so its score is added this many times more.
const TITLE_BOOST: f32 = 2.0;
/// The lead and the errors' messages each add this many times the weight that they give a term.
const LEAD_BOOST: f32 = 1.5;
const ERROR_BOOST: f32 = 1.5;
/// A term in a line of the issue's form, or beside a version, counts as this much of an occurrence.
const ROUTINE_LINE_SHARE: f32 = 0.25;
/// The term filter has a slot for each value of a term's low 16 bits.
const FILTER_SLOTS: usize = 1 << u16::BITS;

/// A term's weight or a text's score, worked out both for the whole issue and for its title alone.
#[derive(Clone, Copy, Default)]
pub struct IssueScore {
    /// The value for the title, the body and the comments together.
    pub whole_issue: f32,
    pub title: f32,
}

impl IssueScore {
    /// Returns one number for both, in which the title counts extra.
    pub fn combined(self) -> f32 {
        self.whole_issue + TITLE_BOOST * self.title
    }
}

/// All that BM25 needs to know about one text: which of the query's terms it has, and its length.
#[derive(Clone, Default)]
pub struct Hits {
    /// For each query term in the text, its index in the query and how often it occurs.
    pub term_counts: Vec<(usize, u32)>,
    /// The length of the whole text, in words.
    pub word_count: u32,
}

impl Hits {
    /// Counts a list that has a term's index once for each time that the term occurs.
    pub fn from_occurrences(mut term_indexes: Vec<usize>, word_count: u32) -> Self {
        term_indexes.sort_unstable();
        let term_counts = term_indexes
            .chunk_by(PartialEq::eq)
            .map(|repeats| (repeats[0], repeats.len() as u32))
            .collect();
        Self {
            term_counts,
            word_count,
        }
    }
}

/// How often one term occurs in each part of the issue.
#[derive(Clone, Copy, Default)]
struct Occurrences {
    title: f32,
    body: f32,
    lead: f32,
    errors: f32,
}

impl Occurrences {
    fn weight(self) -> IssueScore {
        IssueScore {
            whole_issue: weight_for_count(self.title + self.body)
                + LEAD_BOOST * weight_for_count(self.lead)
                + ERROR_BOOST * weight_for_count(self.errors),
            title: weight_for_count(self.title),
        }
    }
}

/// The distinct terms of an issue, each with a weight for how often and where the issue uses it.
///
/// The terms are numbered from 0, so that data about them can be kept in plain vectors.
pub struct Query {
    term_indexes: HashMap<Term, usize>,
    /// Says whether any query term has given low bits. Every term of every file is looked up and
    /// most are not in the query, so this spares most lookups in `term_indexes`.
    term_filter: Vec<bool>,
    /// The weight of each term, by its index.
    weights: Vec<IssueScore>,
}

impl Query {
    pub fn new(title: &str, body: &str) -> Self {
        let stop_terms: HashSet<Term> = STOP_WORDS
            .split_whitespace()
            .map(terms::name_term)
            .collect();
        let mut term_indexes = HashMap::default();
        let mut occurrences = Vec::new();
        let mut count = |texts: &[&str], add: fn(&mut Occurrences)| {
            for text in texts {
                terms::for_each_term(text.as_bytes(), |term, _| {
                    if stop_terms.contains(&term) {
                        return;
                    }
                    let term_index = *term_indexes.entry(term).or_insert_with(|| {
                        occurrences.push(Occurrences::default());
                        occurrences.len() - 1
                    });
                    add(&mut occurrences[term_index]);
                });
            }
        };

        let parts = IssueParts::of(body);
        count(&[title], |term| term.title += 1.0);
        count(&parts.telling_lines, |term| term.body += 1.0);
        count(&parts.routine_lines, |term| term.body += ROUTINE_LINE_SHARE);
        count(&parts.lead_words, |term| term.lead += 1.0);
        count(&parts.error_lines, |term| term.errors += 1.0);

        let mut term_filter = vec![false; FILTER_SLOTS];
        for term in term_indexes.keys() {
            term_filter[filter_slot(*term)] = true;
        }
        Self {
            term_indexes,
            term_filter,
            weights: occurrences.into_iter().map(Occurrences::weight).collect(),
        }
    }

    /// Returns the number of distinct terms.
    pub fn term_count(&self) -> usize {
        self.weights.len()
    }

    /// Returns a term's index, or `None` if the query does not have the term.
    pub fn index_of(&self, term: Term) -> Option<usize> {
        if !self.term_filter[filter_slot(term)] {
            return None;
        }
        self.term_indexes.get(&term).copied()
    }

    pub fn weight(&self, term_index: usize) -> IssueScore {
        self.weights[term_index]
    }

    /// Finds the query's terms in a text whose terms are already counted.
    pub fn hits_in_bag(&self, bag: TermBag) -> Hits {
        let term_counts = bag
            .term_counts()
            .filter_map(|(term, count)| Some((self.index_of(term)?, count)))
            .collect();
        Hits {
            term_counts,
            word_count: bag.word_count(),
        }
    }

    /// Finds the query's terms in a text that is given in pieces, such as lines.
    pub fn hits_in_text<'a>(&self, pieces: impl IntoIterator<Item = &'a str>) -> Hits {
        let mut term_indexes = Vec::new();
        let mut word_count = 0;
        for piece in pieces {
            terms::for_each_term(piece.as_bytes(), |term, kind| {
                word_count += u32::from(kind == TermKind::Word);
                term_indexes.extend(self.index_of(term));
            });
        }
        Hits::from_occurrences(term_indexes, word_count)
    }
}

/// Gives 1 for one occurrence, and approaches `QUERY_K1 + 1` for many.
fn weight_for_count(count: f32) -> f32 {
    count * ((QUERY_K1 + 1.0) / (count + QUERY_K1))
}

fn filter_slot(term: Term) -> usize {
    usize::from(term as u16)
}
