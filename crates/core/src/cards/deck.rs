//! All the cards of a request, given and dead ones too: what each code is called, and how many have it.

use super::card::{Card, Rank, Suit};
use super::kinds::Kinds;
use super::read::{rank_named, read_cards};
use crate::text::excerpt;
use crate::warnings::Warnings;
use crate::{Error, invalid};

/// The 52 cards and the joker.
const STANDARD_CODES: usize = 53;

pub(crate) struct Deck {
    /// `None` for standard cards.
    kinds: Option<Kinds>,
    /// By code.
    copies: Vec<u32>,
}

impl Deck {
    /// `decks` times these cards and jokers.
    pub(super) fn standard(cards: &[Card], jokers: u32, decks: u32) -> Self {
        let mut copies = vec![0; STANDARD_CODES];
        copies[usize::from(Card::JOKER.code())] = jokers * decks;
        for card in cards {
            copies[usize::from(card.code())] += decks;
        }
        Self {
            kinds: None,
            copies,
        }
    }

    /// `decks` times these names with their copies.
    pub(super) fn named(
        cards: &[(String, u32)],
        decks: u32,
        warnings: &mut Warnings,
    ) -> Result<Self, Error> {
        let mut kinds = Kinds::new(warnings.is_literal);
        let mut copies = Vec::new();
        for (name, count) in cards {
            let code = kinds.add(name)?;
            copies.resize(kinds.names().len(), 0);
            copies[usize::from(code)] += count * decks;
        }
        kinds.require_clear_names(warnings)?;
        Ok(Self {
            kinds: Some(kinds),
            copies,
        })
    }

    pub fn is_named(&self) -> bool {
        self.kinds.is_some()
    }

    pub(super) fn copies(&self) -> &[u32] {
        &self.copies
    }

    /// Whether it has standard cards, none doubled, and no jokers.
    pub(super) fn is_plain(&self) -> bool {
        let has_doubles = self.copies.iter().any(|&copies| copies > 1);
        !self.is_named() && !has_doubles && !self.has(Card::JOKER.code())
    }

    pub(super) fn is_one_standard_deck(&self) -> bool {
        self.is_plain() && self.has_all_52()
    }

    /// Whether no standard card is missing. The given and dead ones count.
    pub fn has_all_52(&self) -> bool {
        !self.is_named() && (0..52).all(|code| self.has(code))
    }

    fn has(&self, code: u8) -> bool {
        self.copies[usize::from(code)] > 0
    }

    /// By code.
    pub fn names(&self) -> Vec<&str> {
        match &self.kinds {
            Some(kinds) => kinds.names().iter().map(String::as_str).collect(),
            None => (0..STANDARD_CODES as u8).map(Card::name_of).collect(),
        }
    }

    /// A card's name for a message.
    pub(super) fn shown(&self, code: u8) -> String {
        match &self.kinds {
            Some(kinds) => excerpt(&kinds.names()[usize::from(code)]),
            None => Card::name_of(code).into(),
        }
    }

    /// The codes of a list of cards, in the order written. An error is about `field`.
    pub(super) fn read(&self, field: &'static str, text: &str) -> Result<Vec<u8>, Error> {
        let Some(kinds) = &self.kinds else {
            let cards = read_cards(field, text)?;
            return Ok(cards.into_iter().map(Card::code).collect());
        };
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let code_of = |name: &str| {
            kinds.code_of(name).ok_or_else(|| {
                invalid!(
                    field,
                    "{field} has {}, but the deck has no such card (names are joined by |)",
                    excerpt(name)
                )
            })
        };
        text.split('|').map(str::trim).map(code_of).collect()
    }

    /// For each code, whether it is in a set such as `A|K|spades` or `Forest|*Island`. As a condition
    /// writes it, any quote is doubled.
    pub fn set(&self, text: &str) -> Result<Vec<bool>, String> {
        let mut members = vec![false; self.copies.len()];
        for part in text.split('|').map(str::trim) {
            let codes = match &self.kinds {
                Some(kinds) => kinds.codes_that_fit(&part.replace("\"\"", "\"")),
                None => standard_codes(part)?,
            };
            if !codes.iter().any(|&code| self.has(code)) {
                let rule = if self.is_named() {
                    " (names are joined by |, and * stands for any text)"
                } else {
                    ""
                };
                return Err(format!("{} fits no card of the deck{rule}", excerpt(part)));
            }
            for code in codes {
                members[usize::from(code)] = true;
            }
        }
        Ok(members)
    }
}

/// The standard cards that one part of a set stands for.
fn standard_codes(part: &str) -> Result<Vec<u8>, String> {
    if let Some(rank) = rank_named(part) {
        return Ok(Suit::ALL.map(|suit| Card::new(rank, suit).code()).into());
    }
    if let Some(suit) = Suit::named(&part.to_ascii_lowercase()) {
        return Ok(Rank::ALL.map(|rank| Card::new(rank, suit).code()).into());
    }
    match part.parse::<Card>() {
        Ok(card) => Ok(vec![card.code()]),
        Err(_) => Err(format!(
            "{} is not a card, a rank, a suit or X: write a set as \"As|K|10|hearts\"",
            excerpt(part)
        )),
    }
}
