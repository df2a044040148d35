//! A plan for deals, as a typed table.

use std::marker::PhantomData;

use super::format::{Format, Keyed, Seeded};
use crate::cards::DealSpec;
use crate::plan::Plan;
use crate::request::Subject;
use crate::rows::Width;
use crate::workspace::{Scratch, Stop};
use crate::{Card, Error, Hand, Item};

/// An endless table of card deals, in which deal `i` depends on the request and `i` alone.
///
/// A deal is a row of cards, hand after hand. Cloning is cheap. Deals from a seed are predictable: for
/// cards that people play, give the builder a [`Key`](crate::Key).
///
/// ```
/// let deals = yates::Deals::builder("holdem").players(3).give("p1", "AhAd").seed(3).build()?;
/// let deal = deals.deal(0);
/// let p1 = &deals.hands()[0];
/// assert_eq!(format!("{} {:?}", p1.name(), &deal[p1.places()]), "p1 [Ah, Ad]");
/// # Ok::<(), yates::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Deals<F: Format = Seeded> {
    pub(super) plan: Plan,
    pub(super) format: PhantomData<F>,
}

/// What the plan of some [`Deals`] or of their search deals.
pub(super) fn deal_spec(plan: &Plan) -> DealSpec {
    match plan.subject() {
        Subject::Deals(spec) => spec.clone(),
        _ => unreachable!("their builder asks for deals"),
    }
}

impl Deals {
    /// The seed. With it, the same request gives the same deals in every release.
    pub fn seed(&self) -> u64 {
        self.plan
            .origin()
            .seed()
            .expect("a builder with a key gives the type parameter Keyed")
    }
}

impl Deals<Keyed> {
    /// The [commitment](crate::Key::commitment) of the key.
    pub fn commitment(&self) -> &str {
        self.plan
            .origin()
            .commitment()
            .expect("only a builder with a key gives the type parameter Keyed")
    }
}

impl<F: Format> Deals<F> {
    /// The hands, in the order in which they stand in a deal.
    pub fn hands(&self) -> &[Hand] {
        self.plan.hands()
    }

    /// The number of cards in a deal.
    pub fn row_len(&self) -> usize {
        self.plan.row_len()
    }

    /// What is surprising in the request, or a mistake in a literal one. Show these to whoever made it.
    pub fn warnings(&self) -> &[String] {
        self.plan.warnings()
    }

    /// Fills `out` with the [card codes](crate::Card::code) of whole deals, from deal `start` on, in
    /// parallel on the current rayon pool.
    ///
    /// # Errors
    /// If `out` is not a whole number of deals, or the indexes reach 2^64 − 1.
    pub fn fill<T: Item>(&self, start: u64, out: &mut [T]) -> Result<(), Error> {
        self.plan.fill(start, out, &Stop::default())
    }

    /// Deal `index`. For many deals, [`fill`](Self::fill) is far faster.
    pub fn deal(&self, index: u64) -> Vec<Card> {
        let mut codes = vec![0; self.row_len()];
        let written = self.plan.source().write(
            index,
            Width::One,
            &mut codes,
            Scratch::default().workspace(),
        );
        written.expect("a deal needs little memory");
        codes
            .into_iter()
            .map(|code| Card::from_code(code).expect("only cards are dealt"))
            .collect()
    }
}
