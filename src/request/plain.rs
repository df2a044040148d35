//! What can be asked, as plain data.

use super::span::Span;
use crate::cards::DealSpec;
use crate::condition::tally::TallySpec;
use crate::permute::PermuteSpec;
use crate::words::Chance;

/// Everything that decides a result. Start from [`new`](Self::new), set the fields, and
/// [`validate`](Self::validate) it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Request {
    /// What to make.
    pub subject: Subject,
    /// The seed or key.
    pub chance: Chance,
    /// The range of indexes.
    pub span: Span,
    /// Does exactly what is written, as `dealer` would. What is almost surely a mistake, such as
    /// `12 <= hcp(south) <= 14`, then gets a warning instead of an error.
    pub literal: bool,
}

/// What a [`Request`] makes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Subject {
    /// Rows of numbers.
    Permutations(PermuteSpec),
    /// Rows of cards.
    Deals(DealSpec),
    /// Averages and frequencies of deals, in place of the deals.
    Tally(TallySpec),
}

impl Request {
    /// A request for row 0. Unless a seed or key is then set, deals get a fresh key, and so are secret.
    /// Permutations and tallies get a fresh seed.
    pub fn new(subject: impl Into<Subject>) -> Self {
        Self {
            subject: subject.into(),
            chance: Chance::default(),
            span: Span::default(),
            literal: false,
        }
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.chance.is_secret() || self.is_secret_by_default()
    }

    /// People play the cards of a deal, and whoever sees a few from a seed can work out the rest.
    pub(crate) fn is_secret_by_default(&self) -> bool {
        matches!(self.subject, Subject::Deals(_)) && self.chance.is_open()
    }
}

impl From<PermuteSpec> for Subject {
    fn from(spec: PermuteSpec) -> Self {
        Self::Permutations(spec)
    }
}

impl From<DealSpec> for Subject {
    fn from(spec: DealSpec) -> Self {
        Self::Deals(spec)
    }
}

impl From<TallySpec> for Subject {
    fn from(spec: TallySpec) -> Self {
        Self::Tally(spec)
    }
}
