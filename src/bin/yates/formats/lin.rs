//! Bridge deals in LIN, for online play: one line for each board.

use std::io::{self, Write};

use yates::boards::{Boards, Seat};
use yates::request::{Batch, Plan};
use yates::{Card, Error, Rank, Suit};

use super::encoder::Encoder;
use crate::flags::boards::require_bridge;

const MAX_LINE_BYTES: usize = 192;

pub(crate) struct Lin {
    boards: Boards,
    title: String,
}

impl Lin {
    pub fn new(plan: &Plan, boards: Boards) -> Result<Self, Error> {
        require_bridge(plan, "format is lin, which")?;
        let parts: Vec<_> = [&boards.event, &boards.date]
            .into_iter()
            .flatten()
            .map(String::as_str)
            .collect();
        // A bar ends a field, and LIN has no way to escape it.
        Ok(Self {
            title: parts.join(", ").replace('|', "/"),
            boards,
        })
    }
}

impl Encoder for Lin {
    fn numbers_rows(&self) -> bool {
        true
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        for (deal, earlier) in batch.rows().zip(rows_before..) {
            let board = self.boards.board(earlier);
            let number = board.number;
            let title = &self.title;
            // LIN counts the seats from south, and leaves east's hand implied.
            let dealer = (board.dealer as usize + 2) % 4 + 1;
            let hand_of = |seat| spelled(deal.bytes.as_chunks().0[seat as usize]);
            let hands = [Seat::South, Seat::West, Seat::North]
                .map(hand_of)
                .join(",");
            let vulnerable = ["o", "n", "e", "b"][board.vulnerable as usize];
            writeln!(
                out,
                "qx|o{number}|pn|South,West,North,East|st|{title}|md|{dealer}{hands}|rh||ah|Board {number}|sv|{vulnerable}|pg||"
            )?;
        }
        Ok(())
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(MAX_LINE_BYTES + self.title.len())
    }
}

/// Such as `SAKQT3HJ6DKJ42C95`.
fn spelled(mut hand: [u8; 13]) -> String {
    hand.sort_unstable();
    let highest_first = hand.into_iter().rev().filter_map(Card::from_code);
    let mut text = String::with_capacity(17);
    for (suit, letter) in Suit::ALL.into_iter().rev().zip(['S', 'H', 'D', 'C']) {
        text.push(letter);
        let held = highest_first
            .clone()
            .filter(|card| card.suit() == Some(suit));
        text.extend(held.filter_map(Card::rank).map(Rank::letter));
    }
    text
}
