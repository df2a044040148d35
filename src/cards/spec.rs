//! A request for deals as every front end states it, and its validation.

use super::game::{Game, find_hand, lay_out};
use super::range::HoleRange;
use super::read::read_cards;
use super::{Card, Deals};
use crate::Error;
use crate::error::{excerpt, require};
use crate::words::Chance;

const MAX_DECKS: u32 = 1000;
const MAX_CARDS: u64 = 100_000;

/// `docs/deals.md` explains the fields. Empty text and lists mean the game's own.
#[derive(Debug, Clone, Default)]
pub struct DealSpec {
    pub game: String,
    pub players: Option<u32>,
    pub hands: Vec<(String, u32)>,
    pub cards: String,
    pub decks: Option<u32>,
    pub jokers: u32,
    pub give: Vec<(String, String)>,
    pub dead: String,
    pub chance: Chance,
}

impl DealSpec {
    pub fn validate(&self) -> Result<Deals, Error> {
        let game = Game::named(&self.game)?;
        let mut stock = self.stock(game)?;
        for card in read_cards("dead", &self.dead)? {
            stock.remove(card, "dead", "dead")?;
        }
        let live = stock.cards().len();
        require!(live > 0, "dead", "dead holds all the cards, so none can be dealt");
        let sizes = if self.hands.is_empty() {
            &game.hands(self.players, live)?
        } else {
            require!(
                self.players.is_none(),
                "players",
                "players and hands exclude each other: give only one"
            );
            &self.hands
        };
        let hands = lay_out(sizes, live)?;

        let mut row = vec![None; hands.last().map_or(0, |hand| hand.places().end)];
        let mut named = vec![false; hands.len()];
        for (name, text) in &self.give {
            let number = find_hand(&hands, name).map_err(|message| Error::invalid("give", message))?;
            let (name, places, cards) =
                (hands[number].name(), hands[number].places(), read_cards("give", text));
            let are_cards = cards.as_ref().is_ok_and(|cards| cards.len() <= places.len());
            require!(
                are_cards || places.len() != 2 || HoleRange::parse(text).is_err(),
                "give",
                "give takes cards, but this is a range: use the condition range({name}, {})",
                excerpt(text)
            );
            let cards = cards?;
            require!(!named[number], "give", "give names {name} twice: list its cards once");
            named[number] = true;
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

        Deals::new(self.chance.settle()?, hands, &row, &stock.cards(), stock.is_one_standard_deck())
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
        for card in deck {
            held[usize::from(card.code())] += decks;
        }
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
