//! The ways in which selected tests relate to the usual ones, which run without arguments.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection {
    Usual,
    /// It has only some of the usual tests.
    Part,
    /// It has further tests, beside most or all of the usual ones.
    More,
    /// It has further tests in place of the usual ones.
    Other,
}
