//! Deals as a typed table.

use super::format::{Format, Seeded};
use super::table::{Builder, Table};
use crate::cards::DealSpec;
use crate::plan::Plan;
use crate::request::Subject;
use crate::rows::Width;
use crate::workspace::Scratch;
use crate::{Card, Error, Hand, require};

/// An endless table of card deals, in which deal `i` depends on the request and `i` alone.
///
/// A deal is a row of cards, hand after hand. Deals from a seed are predictable: for
/// cards that people play, give the builder a [`Key`](crate::Key).
///
/// ```
/// let deals = yates::Deals::builder("holdem").players(3).give("p1", "AhAd").seed(3).build()?;
/// let deal = deals.deal(0);
/// let p1 = &deals.hands()[0];
/// assert_eq!(format!("{} {:?}", p1.name(), &deal[p1.places()]), "p1 [Ah, Ad]");
/// # Ok::<(), yates::Error>(())
/// ```
pub type Deals<F = Seeded> = Table<DealSpec, F>;

/// The options of [`Deals`]. Cards are text in any of the usual spellings: `As Kd`, `♠AQ5 ♥KJ`,
/// `AQ5.KJ..84`.
pub type DealsBuilder<F = Seeded> = Builder<DealSpec, F>;

impl Deals {
    /// Starts a request for `deck`, `blackjack`, `bridge`, `holdem`, `omaha`, `draw` or `skat`.
    pub fn builder(game: impl Into<String>) -> DealsBuilder {
        Builder::new(DealSpec::new(game))
    }
}

impl<F: Format> DealsBuilder<F> {
    /// The number of players in `holdem`, `omaha` or `draw`. Default: 2.
    pub fn players(mut self, players: impl Into<Option<u32>>) -> Self {
        self.spec.players = players.into();
        self
    }

    /// Adds a hand. Any such hands replace the game's.
    pub fn hand(mut self, name: impl Into<String>, size: u32) -> Self {
        self.spec.hands.push((name.into(), size));
        self
    }

    /// The cards of one deck, which may repeat. Default: the game's.
    pub fn cards(mut self, cards: impl Into<String>) -> Self {
        self.spec.cards = cards.into();
        self
    }

    /// How many decks are shuffled together. Default: 6 for `blackjack`, otherwise 1.
    pub fn decks(mut self, decks: impl Into<Option<u32>>) -> Self {
        self.spec.decks = decks.into();
        self
    }

    /// The jokers added to each deck. Default: 0.
    pub fn jokers(mut self, jokers: u32) -> Self {
        self.spec.jokers = jokers;
        self
    }

    /// Cards that `hand` holds in every deal, ahead of its dealt ones.
    pub fn give(mut self, hand: impl Into<String>, cards: impl Into<String>) -> Self {
        self.spec.give.push((hand.into(), cards.into()));
        self
    }

    /// Cards that are never dealt.
    pub fn dead(mut self, cards: impl Into<String>) -> Self {
        self.spec.dead = cards.into();
        self
    }

    /// Validates the request.
    ///
    /// # Errors
    /// If there is neither a seed nor a key, a game, card or hand is unknown, a card is used more often than
    /// the decks hold it, the cards run out, or there are more than 1,000 decks, 1,000 hands or 100,000 cards.
    pub fn build(self) -> Result<Deals<F>, Error> {
        let is_fixed = self.chance.seed.is_some() || self.chance.key.is_some();
        let deals = self.validate()?;
        require!(
            is_fixed,
            "seed",
            "there is neither a seed nor a key: for cards that people play, add .key(Key::draw()?), and for \
             predictable deals add .seed(42)"
        );
        Ok(deals)
    }
}

impl<F: Format> Deals<F> {
    /// The hands, in the order in which they stand in a deal.
    pub fn hands(&self) -> &[Hand] {
        self.plan.hands()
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

/// What the plan of some [`Deals`] or of their search deals.
pub(super) fn deal_spec(plan: &Plan) -> DealSpec {
    match plan.subject() {
        Subject::Deals(spec) => spec.clone(),
        _ => unreachable!("their builder asks for deals"),
    }
}
