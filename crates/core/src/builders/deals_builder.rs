//! How Rust programs state a request for deals.

use std::marker::PhantomData;

use super::deals::Deals;
use super::format::{Format, Keyed, Seeded};
use crate::cards::DealSpec;
use crate::request::Request;
use crate::words::Chance;
use crate::{Error, Key, require};

/// The options of [`Deals`]. Cards are text in any of the usual spellings: `As Kd`, `♠AQ5 ♥KJ`,
/// `AQ5.KJ..84`.
#[derive(Debug, Clone)]
#[must_use]
pub struct DealsBuilder<F: Format = Seeded> {
    spec: DealSpec,
    chance: Chance,
    literal: bool,
    format: PhantomData<F>,
}

impl Deals {
    /// Starts a request for `deck`, `blackjack`, `bridge`, `holdem`, `omaha`, `draw` or `skat`.
    pub fn builder(game: impl Into<String>) -> DealsBuilder {
        DealsBuilder {
            spec: DealSpec::new(game),
            chance: Chance::default(),
            literal: false,
            format: PhantomData,
        }
    }
}

impl DealsBuilder {
    /// Fixes the deals. They need either this or a key.
    ///
    /// Deals from a seed are predictable. For cards that people play, use [`key`](Self::key).
    pub fn seed(mut self, seed: impl Into<Option<u64>>) -> Self {
        self.chance.seed = seed.into();
        self
    }

    /// Makes the deals secret: stream format 2, in which `key` takes the place of a seed.
    pub fn key(mut self, key: Key) -> DealsBuilder<Keyed> {
        self.chance.key = Some(key);
        DealsBuilder {
            spec: self.spec,
            chance: self.chance,
            literal: self.literal,
            format: PhantomData,
        }
    }
}

impl DealsBuilder<Keyed> {
    /// Public text of up to 1,024 bytes that changes every row. It should come from outside, after the key's
    /// commitment was published, so that the key can't have been picked for its deals. Default: empty.
    pub fn salt(mut self, salt: impl Into<String>) -> Self {
        self.chance.salt = salt.into();
        self
    }
}

impl<F: Format> DealsBuilder<F> {
    /// Picks one of the seed's or key's 2^64 independent streams. Default: 0.
    pub fn stream(mut self, stream: u64) -> Self {
        self.chance.stream = stream;
        self
    }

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

    /// Does exactly what is written, and so allows likely mistakes in its searches and tallies. Default: off.
    pub fn literal(mut self, literal: bool) -> Self {
        self.literal = literal;
        self
    }

    /// Validates the request.
    ///
    /// # Errors
    /// If there is neither a seed nor a key, a game, card or hand is unknown, a card is used more often than
    /// the decks hold it, the cards run out, or there are more than 1,000 decks, 1,000 hands or 100,000 cards.
    pub fn build(self) -> Result<Deals<F>, Error> {
        let is_fixed = self.chance.seed.is_some() || self.chance.key.is_some();
        let plan = Request {
            chance: self.chance,
            literal: self.literal,
            ..Request::new(self.spec)
        }
        .validate()?;
        require!(
            is_fixed,
            "seed",
            "there is neither a seed nor a key: for cards that people play, add .key(Key::draw()?), and for \
             predictable deals add .seed(42)"
        );
        Ok(Deals {
            plan,
            format: PhantomData,
        })
    }
}
