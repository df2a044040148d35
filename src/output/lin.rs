//! Bridge deals in LIN, for online play: one line for each board.

use std::io::{self, Write};

use super::pbn::spell;
use crate::cards::boards::Boards;
use crate::rows::{Batch, Encoder};
use crate::{Deals, Error};

const MAX_LINE_BYTES: usize = 192;

pub(crate) struct Lin {
    boards: Boards,
    title: String,
}

impl Lin {
    pub fn new(deals: &Deals, boards: Boards) -> Result<Self, Error> {
        Boards::require_bridge(deals, "format is lin, which")?;
        let parts: Vec<_> = [&boards.event, &boards.date].into_iter().flatten().map(String::as_str).collect();
        // A bar ends a field, and LIN has no way to escape it.
        Ok(Self { title: parts.join(", ").replace('|', "/"), boards })
    }
}

impl Encoder for Lin {
    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        for ((_, deal), earlier) in batch.rows(52).zip(rows_before..) {
            // LIN counts the seats from south, and leaves east's hand implied.
            let hands = [2, 3, 0].map(|seat| {
                let text = spell(&deal.as_chunks().0[seat]);
                let holdings = text[..16].split(|&letter| letter == b'.').zip(["S", "H", "D", "C"]);
                holdings
                    .map(|(ranks, suit)| format!("{suit}{}", String::from_utf8_lossy(ranks)))
                    .collect::<String>()
            });
            let board = self.boards.board(earlier);
            let (number, dealer, hands) = (board.number, (board.dealer + 2) % 4 + 1, hands.join(","));
            let (title, vulnerable) = (&self.title, ["o", "n", "e", "b"][board.vulnerable as usize]);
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
