//! Which deals are asked for, and the check of that.

use super::card::Card;
use super::dealing::Dealing;
use super::game::{Game, Hand, find_hand, lay_out};
use super::range::HoleRange;
use super::read::read_cards;
use crate::Error;
use crate::error::require;
use crate::text::excerpt;
use crate::words::Origin;

const MAX_DECKS: u32 = 1000;
const MAX_CARDS: u64 = 100_000;

/// Card deals, for a [`Request`](crate::request::Request). Empty text and lists mean the game's own.
///
/// Cards are text in any spelling that [`read_cards`] knows.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DealSpec {
    /// `deck`, `blackjack`, `bridge`, `holdem`, `omaha`, `draw` or `skat`.
    pub game: String,
    /// The number of players in `holdem`, `omaha` or `draw`. Default: 2.
    pub players: Option<u32>,
    /// The names and sizes of hands, in place of the game's.
    pub hands: Vec<(String, u32)>,
    /// The cards of one deck, which may repeat.
    pub cards: String,
    /// How many decks are shuffled together. Default: 6 for `blackjack`, otherwise 1.
    pub decks: Option<u32>,
    /// The jokers added to each deck.
    pub jokers: u32,
    /// A hand's name, and cards that it holds in every deal, ahead of its dealt ones.
    pub give: Vec<(String, String)>,
    /// Cards that are never dealt.
    pub dead: String,
    /// Keeps only the deals that satisfy this, in the expression language of `dealer`. That makes the
    /// request a search.
    pub condition: Option<String>,
}

impl DealSpec {
    /// The longest condition, and also the most text in a tally's expressions together.
    pub const MAX_CONDITION_BYTES: usize = 64 << 10;

    /// Every deal of this game, by its usual rules.
    pub fn new(game: impl Into<String>) -> Self {
        Self {
            game: game.into(),
            ..Self::default()
        }
    }

    /// Checks all but the condition. What is valid but can hardly be meant is added to `warnings`.
    pub(crate) fn validate(
        &self,
        origin: &Origin,
        warnings: &mut Vec<String>,
    ) -> Result<Dealing, Error> {
        let game = Game::named(&self.game)?;
        let mut stock = self.stock(game)?;
        for card in read_cards("dead", &self.dead)? {
            stock.remove(card, "dead", "dead")?;
        }
        let hands = self.laid_out_hands(game, stock.cards().len())?;
        let given = self.take_given(&hands, &mut stock)?;
        let remaining = stock.cards();
        if given.iter().all(Option::is_some) {
            warnings.push("every card of the hands is given, so all deals are the same".into());
        } else if remaining.first() == remaining.last() {
            warnings.push(format!(
                "only {} is left to deal, so all deals are the same",
                remaining[0]
            ));
        }
        Dealing::new(
            origin,
            hands,
            &given,
            &remaining,
            stock.is_one_standard_deck(),
        )
    }

    /// No fewer than its decks hold, if it is valid.
    #[cfg(feature = "server")]
    pub(crate) fn most_cards(&self) -> usize {
        let usual_decks = Game::named(&self.game).map_or(1, |game| game.decks);
        let decks = self.decks.unwrap_or(usual_decks);
        let deck = self.cards.len().max(52) as u64 + u64::from(self.jokers);
        deck.saturating_mul(decks.into()).min(MAX_CARDS) as usize
    }

    /// `live` cards aren't dead.
    fn laid_out_hands(&self, game: &Game, live: usize) -> Result<Vec<Hand>, Error> {
        require!(
            live > 0,
            "dead",
            "dead holds all the cards, so none can be dealt"
        );
        if self.hands.is_empty() {
            return lay_out(&game.hands(self.players, live)?, live);
        }
        require!(
            self.players.is_none(),
            "players",
            "players and hands exclude each other: give only one"
        );
        lay_out(&self.hands, live)
    }

    /// Moves the given cards from the stock to their places in a row.
    fn take_given(&self, hands: &[Hand], stock: &mut Stock) -> Result<Vec<Option<Card>>, Error> {
        let mut row = vec![None; hands.last().map_or(0, |hand| hand.places().end)];
        let mut is_named = vec![false; hands.len()];
        for (name, text) in &self.give {
            let number =
                find_hand(hands, name).map_err(|message| Error::invalid("give", message))?;
            let hand = &hands[number];
            let name = hand.name();
            let cards = read_given(hand, text)?;
            require!(
                !is_named[number],
                "give",
                "give names {name} twice: list its cards once"
            );
            is_named[number] = true;
            for (place, card) in hand.places().zip(cards) {
                stock.remove(card, "give", &format!("given to {name}"))?;
                row[place] = Some(card);
            }
        }
        Ok(row)
    }

    fn stock(&self, game: &Game) -> Result<Stock, Error> {
        let decks = self.decks.unwrap_or(game.decks);
        let jokers = self.jokers;
        require!(
            (1..=MAX_DECKS).contains(&decks),
            "decks",
            "decks is {decks}, but must be from 1 to {MAX_DECKS}"
        );
        let deck = if self.cards.is_empty() {
            game.cards()
        } else {
            read_cards("cards", &self.cards)?
        };
        let total = (deck.len() as u64 + u64::from(jokers)) * u64::from(decks);
        require!(
            (1..=MAX_CARDS).contains(&total),
            if jokers as usize > deck.len() {
                "jokers"
            } else {
                "cards"
            },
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

fn read_given(hand: &Hand, text: &str) -> Result<Vec<Card>, Error> {
    let name = hand.name();
    let size = hand.places().len();
    let cards = read_cards("give", text);
    let fits = cards.as_ref().is_ok_and(|cards| cards.len() <= size);
    let is_range = !fits && size == 2 && HoleRange::parse(text).is_ok();
    require!(
        !is_range,
        "give",
        "give takes cards, but this is a range: use the condition range({name}, {})",
        excerpt(text)
    );
    let cards = cards?;
    require!(
        fits,
        "give",
        "{name} is given {} cards, but holds only {size}",
        cards.len()
    );
    Ok(cards)
}

/// The copies of each card, by code.
struct Stock {
    held: [u32; 53],
    left: [u32; 53],
}

impl Stock {
    fn remove(&mut self, card: Card, field: &'static str, role: &str) -> Result<(), Error> {
        let code = usize::from(card.code());
        let hint = if card == Card::JOKER {
            " (X is a joker; x for any small card is not supported)"
        } else {
            ""
        };
        require!(
            self.held[code] > 0,
            field,
            "{card} is {role}, but is not in the deck{hint}"
        );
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
        (0..=52)
            .filter_map(Card::from_code)
            .zip(self.left)
            .flat_map(copies)
            .collect()
    }

    fn is_one_standard_deck(&self) -> bool {
        self.held[..52] == [1; 52] && self.held[52] == 0
    }
}
