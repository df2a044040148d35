//! A request for deals, and its validation.

use super::game::{Game, find_hand, lay_out};
use super::read::read_cards;
use super::{Card, Deals};
use crate::error::require;
use crate::rows::seed_or_drawn;
use crate::{Error, Permutations};

const MAX_DECKS: u32 = 1000;
const MAX_CARDS: u64 = 100_000;

/// The options of [`Deals`]. Cards are text in any of the usual spellings: `As Kd`, `♠AQ5 ♥KJ`,
/// `AQ5.KJ..84`.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct DealsBuilder {
    pub(crate) game: String,
    pub(crate) seed: Option<u64>,
    pub(crate) stream: u64,
    pub(crate) players: Option<u32>,
    pub(crate) hands: Vec<(String, u32)>,
    pub(crate) cards: String,
    pub(crate) decks: Option<u32>,
    pub(crate) jokers: u32,
    pub(crate) give: Vec<(String, String)>,
    pub(crate) dead: String,
}

impl DealsBuilder {
    /// Fixes the deals. Default: a seed below 2^53 from the OS, which [`Deals::seed`] returns.
    pub fn seed(self, seed: impl Into<Option<u64>>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Picks one of the seed's 2^64 independent streams. Default: 0.
    pub fn stream(self, stream: u64) -> Self {
        Self { stream, ..self }
    }

    /// The number of players in `holdem`, `omaha` or `draw`. Default: 2.
    pub fn players(self, players: impl Into<Option<u32>>) -> Self {
        Self { players: players.into(), ..self }
    }

    /// Adds a hand. Any such hands replace the game's.
    pub fn hand(mut self, name: impl Into<String>, size: u32) -> Self {
        self.hands.push((name.into(), size));
        self
    }

    /// The cards of one deck, which may repeat. Default: the game's.
    pub fn cards(self, cards: impl Into<String>) -> Self {
        Self { cards: cards.into(), ..self }
    }

    /// How many decks are shuffled together. Default: 6 for `blackjack`, otherwise 1.
    pub fn decks(self, decks: impl Into<Option<u32>>) -> Self {
        Self { decks: decks.into(), ..self }
    }

    /// The jokers added to each deck. Default: 0.
    pub fn jokers(self, jokers: u32) -> Self {
        Self { jokers, ..self }
    }

    /// Cards that `hand` holds in every deal, ahead of its dealt ones.
    pub fn give(mut self, hand: impl Into<String>, cards: impl Into<String>) -> Self {
        self.give.push((hand.into(), cards.into()));
        self
    }

    /// Cards that are never dealt.
    pub fn dead(self, cards: impl Into<String>) -> Self {
        Self { dead: cards.into(), ..self }
    }

    /// Validates the request.
    ///
    /// # Errors
    /// If a game, card or hand is unknown, a card is used more often than the decks hold it, the cards
    /// run out, or there are more than 1,000 decks, 1,000 hands or 100,000 cards.
    pub fn build(self) -> Result<Deals, Error> {
        let game = Game::named(&self.game)?;
        let mut stock = self.stock(game)?;
        for card in read_cards("dead", &self.dead)? {
            stock.remove(card, "dead", "dead")?;
        }
        let live = stock.cards().len();
        require!(live > 0, "dead", "dead holds all the cards, so none can be dealt");
        let sizes = if self.hands.is_empty() {
            game.hands(self.players, live)?
        } else {
            require!(
                self.players.is_none(),
                "players",
                "players and hands exclude each other: give only one"
            );
            self.hands
        };
        let hands = lay_out(sizes, live)?;

        let mut row = vec![None; hands.last().map_or(0, |hand| hand.places().end)];
        let mut named = vec![false; hands.len()];
        for (name, text) in &self.give {
            let number = find_hand(&hands, name).map_err(|message| Error::invalid("give", message))?;
            let (name, places, cards) =
                (hands[number].name(), hands[number].places(), read_cards("give", text)?);
            require!(
                !std::mem::replace(&mut named[number], true),
                "give",
                "give names {name} twice: list its cards once"
            );
            require!(
                cards.len() <= places.len(),
                "give",
                "{name} is given {} cards, but holds only {}",
                cards.len(),
                places.len()
            );
            for (place, card) in places.zip(cards) {
                stock.remove(card, "give", &format!("given to {name}"))?;
                row[place] = Some(card);
            }
        }

        let seed = seed_or_drawn(self.seed)?;
        let (remaining, open) = (stock.cards(), row.iter().filter(|place| place.is_none()).count());
        let draws =
            Permutations::builder(remaining.len() as u32).take(open as u32).seed(seed).stream(self.stream);
        let draws = (open > 0).then(|| draws.build()).transpose()?;
        Ok(Deals::new(seed, hands, &row, &remaining, stock.is_one_standard_deck(), draws))
    }

    fn stock(&self, game: &Game) -> Result<Stock, Error> {
        let (decks, jokers) = (self.decks.unwrap_or(game.decks), self.jokers);
        require!(
            (1..=MAX_DECKS).contains(&decks),
            "decks",
            "decks is {decks}, but must be from 1 to {MAX_DECKS}"
        );
        let deck = if self.cards.is_empty() { game.cards() } else { read_cards("cards", &self.cards)? };
        let total = (deck.len() as u64 + u64::from(jokers)) * u64::from(decks);
        require!(
            (1..=MAX_CARDS).contains(&total),
            if jokers as usize > deck.len() { "jokers" } else { "cards" },
            "{} cards and {jokers} jokers in each of {decks} decks make {total}, but there must be 1 to {MAX_CARDS}",
            deck.len()
        );
        let mut held = [0; 53];
        held[52] = jokers * decks;
        deck.iter().for_each(|card| held[usize::from(card.code())] += decks);
        Ok(Stock { held, left: held })
    }
}

/// The copies of each card, by code.
struct Stock {
    held: [u32; 53],
    left: [u32; 53],
}

impl Stock {
    fn remove(&mut self, card: Card, field: &'static str, role: &str) -> Result<(), Error> {
        let code = usize::from(card.code());
        let hint =
            if card == Card::JOKER { " (X is a joker; x for any small card is not supported)" } else { "" };
        require!(self.held[code] > 0, field, "{card} is {role}, but is not in the deck{hint}");
        require!(
            self.left[code] > 0,
            field,
            "{card} is {role}, but is already given or dead, and the cards include only {}",
            self.held[code]
        );
        self.left[code] -= 1;
        Ok(())
    }

    /// What is left, sorted by code.
    fn cards(&self) -> Vec<Card> {
        let copies = |(card, left)| std::iter::repeat_n(card, left as usize);
        (0..=52).filter_map(Card::from_code).zip(self.left).flat_map(copies).collect()
    }

    fn is_one_standard_deck(&self) -> bool {
        self.held[..52] == [1; 52] && self.held[52] == 0
    }
}
