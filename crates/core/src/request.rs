//! What can be asked, as plain data.

use crate::cards::DealSpec;
use crate::condition::tally::TallySpec;
use crate::permute::PermuteSpec;
use crate::span::Span;
use crate::words::Chance;

/// Laying out a deal touches each card a few times.
const CARD_WORK: usize = 16;

/// Even a short expression may need tables of all holdings, and a proof that it isn't constant.
const COMPILER_WORK: usize = 1 << 18;
const TEXT_BYTE_WORK: usize = 256;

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
    /// The deals that a script of `dealer` keeps. It may be in any encoding that includes ASCII, and is always
    /// literal. Its own `generate` and `produce` are left to whoever sets the span.
    Script(Vec<u8>),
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

    /// Whether its rows will come from a key.
    pub fn is_secret(&self) -> bool {
        // People play the cards of a deal, and whoever sees a few from a seed can work out the rest.
        self.chance
            .is_secret(matches!(self.subject, Subject::Deals(_)))
    }

    /// Roughly how many values are touched to validate it, for a service that schedules requests.
    pub fn validation_work(&self) -> usize {
        let (deals, tallied_bytes) = match &self.subject {
            Subject::Permutations(spec) => return spec.table_bytes(),
            Subject::Script(source) => return COMPILER_WORK + TEXT_BYTE_WORK * source.len(),
            Subject::Deals(spec) => (spec, 0),
            Subject::Tally(spec) => (&spec.deals, spec.expressions().map(String::len).sum()),
        };
        let cards = deals.most_cards();
        // Each `count` takes a dozen bytes, and may look at every card.
        let compiling = match tallied_bytes + deals.condition.as_ref().map_or(0, String::len) {
            0 => 0,
            bytes => COMPILER_WORK + TEXT_BYTE_WORK.max(cards).saturating_mul(bytes),
        };
        let pairing = match deals.ranges.iter().map(|(_, text)| text.len()).sum() {
            0 => 0,
            bytes => COMPILER_WORK + TEXT_BYTE_WORK * bytes,
        };
        let name_bytes: usize = deals.deck.iter().map(|(name, _)| name.len()).sum();
        (CARD_WORK * (cards + name_bytes) + pairing).saturating_add(compiling)
    }

    /// The part of its plan's [memory](crate::Plan::table_bytes) that is known beforehand: that of permutations,
    /// which can be large.
    pub fn table_bytes(&self) -> usize {
        self.subject.table_bytes()
    }
}

impl Subject {
    pub(crate) fn table_bytes(&self) -> usize {
        match self {
            Self::Permutations(spec) => spec.table_bytes(),
            _ => 0,
        }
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
