//! A script's `predeal`: the cards that it gives, and whether the lengths that it asks for can be met.

use super::syntax::Length;
use crate::cards::{Card, Seat, read_cards};
use crate::condition::remark::{Remark, remark, require_at};
use crate::condition::scanner::Word;

/// Each seat's cards.
pub(super) fn given_cards(holdings: &[(Seat, Word)]) -> Result<[Vec<Card>; 4], Remark> {
    let mut given: [Vec<Card>; 4] = Default::default();
    for &(seat, Word(at, text)) in holdings {
        let is_void = ["S", "H", "D", "C"].contains(&text);
        let cards = if is_void {
            Vec::new()
        } else {
            read_cards("predeal", text).map_err(|error| Remark(at, error.to_string()))?
        };
        for card in cards {
            if card == Card::JOKER || given.iter().flatten().any(|&other| other == card) {
                return Err(remark!(
                    at,
                    "{card} is predealt twice, or is not in the deck"
                ));
            }
            require_at!(
                given[seat as usize].len() != 13,
                at,
                "{} is predealt more than 13 cards",
                seat.name()
            );
            given[seat as usize].push(card);
        }
    }
    Ok(given)
}

/// Blames the first length after which no deal is possible.
pub(super) fn require_possible(given: &[Vec<Card>; 4], lengths: &[Length]) -> Result<(), Remark> {
    // By seat and suit: the cards that are settled, and whether more may come.
    let mut settled = [[0; 4]; 4];
    let mut is_open = [[true; 4]; 4];
    for (seat, cards) in given.iter().enumerate() {
        for suit in cards.iter().filter_map(|card| card.suit()) {
            settled[seat][suit as usize] += 1;
        }
    }
    for length in lengths {
        let (seat, suit) = (length.seat as usize, length.suit as usize);
        let cards = length.cards as i32;
        let before = settled[seat][suit];
        let agrees = if is_open[seat][suit] {
            before <= cards
        } else {
            before == cards
        };
        settled[seat][suit] = cards;
        is_open[seat][suit] = false;
        if !agrees || !can_be_filled(&settled, &is_open) {
            return Err(remark!(
                length.offset,
                "no deal has this length together with the rest of the predeal"
            ));
        }
    }
    Ok(())
}

/// By Hall's theorem: every set of seats must find the cards that it lacks in the suits that are open to it.
fn can_be_filled(settled: &[[i32; 4]; 4], is_open: &[[bool; 4]; 4]) -> bool {
    let lacking = settled.map(|suits| 13 - suits.iter().sum::<i32>());
    let left: [i32; 4] =
        std::array::from_fn(|suit| 13 - settled.iter().map(|suits| suits[suit]).sum::<i32>());
    let is_served = |set: usize| {
        let seats = (0..4).filter(|seat| set >> seat & 1 == 1);
        let suits = (0..4).filter(|&suit| seats.clone().any(|seat| is_open[seat][suit]));
        seats.clone().map(|seat| lacking[seat]).sum::<i32>() <= suits.map(|suit| left[suit]).sum()
    };
    lacking.iter().chain(&left).all(|&cards| cards >= 0) && (0..16).all(is_served)
}
