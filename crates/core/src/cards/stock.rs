//! A deck from which the given and dead cards are being taken.

use super::card::Card;
use super::deck::Deck;
use crate::{Error, require};

pub(super) struct Stock<'a> {
    pub deck: &'a Deck,
    /// The copies of each card, by code.
    left: Vec<u32>,
}

impl<'a> Stock<'a> {
    pub fn new(deck: &'a Deck) -> Self {
        let left = deck.copies().to_vec();
        Self { deck, left }
    }

    /// `role` says what the card is, such as `dead`.
    pub fn remove(&mut self, code: u8, field: &'static str, role: &str) -> Result<(), Error> {
        let held = self.deck.copies()[usize::from(code)];
        let hint = if code == Card::JOKER.code() {
            " (X is a joker; x for any small card is not supported)"
        } else {
            ""
        };
        require!(
            held > 0,
            field,
            "{} is {role}, but is not in the deck{hint}",
            self.deck.shown(code)
        );
        let left = &mut self.left[usize::from(code)];
        require!(
            *left > 0,
            field,
            "{} is {role}, but is already given or dead, and the cards include only {held}",
            self.deck.shown(code)
        );
        *left -= 1;
        Ok(())
    }

    /// The codes of what is left, in rising order.
    pub fn codes(&self) -> Vec<u8> {
        let copies = |(&left, code)| std::iter::repeat_n(code, left as usize);
        self.left.iter().zip(0..=u8::MAX).flat_map(copies).collect()
    }
}
