//! Bridge deals in LIN, for online play: one line for each board.

use std::io::{self, Write};

use yates_core::text::without_keys;
use yates_core::{Batch, Error, Plan, Seat};

use crate::boards::{Boards, require_bridge};
use crate::pbn_writer::{dotted, require_deals};

/// Without its title.
const MAX_LINE_BYTES: usize = 192;

/// Writes boards in LIN, as a [`PbnWriter`](crate::PbnWriter) does in PBN.
#[derive(Debug, Clone)]
pub struct LinWriter {
    boards: Boards,
    title: String,
}

impl LinWriter {
    /// A writer for the deals of `plan`.
    ///
    /// # Errors
    /// If they aren't [bridge deals](Plan::is_bridge).
    pub fn new(plan: &Plan, boards: Boards) -> Result<Self, Error> {
        require_bridge(plan, "format is lin, which")?;
        let parts = Vec::from_iter(boards.event.iter().chain(&boards.date).map(String::as_str));
        // A bar ends a field, and LIN has no way to escape it.
        let title = without_keys(&parts.join(", "))
            .replace('|', "/")
            .replace(char::is_control, " ");
        Ok(Self { boards, title })
    }

    /// More than a board takes.
    pub fn board_bytes(&self) -> usize {
        MAX_LINE_BYTES + self.title.len()
    }

    /// Writes a batch of the plan's deals, as the boards that follow `earlier` others.
    ///
    /// # Errors
    /// If `out` fails, or the batch has rows of another length.
    pub fn write(&self, batch: &Batch, earlier: u64, out: &mut dyn Write) -> io::Result<()> {
        require_deals(batch)?;
        for (deal, earlier) in batch.rows().zip(earlier..) {
            let board = self.boards.board(earlier);
            let (number, title) = (board.number, &self.title);
            // LIN counts the seats from south, and leaves east's hand implied.
            let dealer = (board.dealer as usize + 2) % 4 + 1;
            let hand_of = |seat| spelled(&deal.bytes.as_chunks().0[seat as usize]);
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
}

/// Such as `SAKQT3HJ6DKJ42C95`.
fn spelled(hand: &[u8; 13]) -> String {
    let mut text = String::with_capacity(17);
    for (suit, ranks) in "SHDC"
        .chars()
        .zip(dotted(hand)[..16].split(|&letter| letter == b'.'))
    {
        text.push(suit);
        text.extend(ranks.iter().copied().map(char::from));
    }
    text
}
