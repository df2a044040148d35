//! Where the cards are before any is dealt.

use std::sync::Arc;

use super::deck::Deck;
use super::game::Hand;
use super::ranged::RangedHand;

#[derive(Clone)]
pub(super) struct Setup {
    pub deck: Arc<Deck>,
    pub is_omaha: bool,
    pub hands: Vec<Hand>,
    /// For each place of a row, the code of its given card.
    pub given: Vec<Option<u8>>,
    /// The codes of the cards that are neither given nor dead, in rising order.
    pub remaining: Vec<u8>,
    /// In the order of the hands.
    pub ranged_hands: Vec<RangedHand>,
    /// Whether it has been shown that their pairs clash at every index.
    pub always_clashes: bool,
}

impl Setup {
    /// A warning if all deals are the same.
    pub fn lack_of_chance(&self) -> Option<String> {
        if self.given.iter().all(Option::is_some) {
            Some("every card of the hands is given, so all deals are the same".into())
        } else if self.remaining.first() == self.remaining.last() {
            let card = self.deck.shown(self.remaining[0]);
            Some(format!(
                "only {card} is left to deal, so all deals are the same"
            ))
        } else {
            None
        }
    }
}
