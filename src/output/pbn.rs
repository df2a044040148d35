//! Bridge deals in the export format of Portable Bridge Notation 2.1.

use std::io::{self, Write};

use crate::cards::boards::{Boards, SEAT_NAMES};
use crate::cards::mask_of;
use crate::rows::{Batch, Encoder, Source};
use crate::{Deals, Error, Rank};

const MAX_GAME_BYTES: usize = 512;

/// The longest line of the export format, with its CR and LF.
const MAX_EXPORT_LINE_BYTES: usize = 255;

pub(crate) struct Pbn {
    boards: Boards,
    before_board: String,
    /// From the board number to the first hand, for each board of the cycle of 16.
    before_hands: [String; 16],
    before_index: String,
}

impl Pbn {
    pub fn new(deals: &Deals, boards: Boards) -> Result<Self, Error> {
        Boards::require_bridge(deals, "format is pbn, which")?;
        let before_hands = std::array::from_fn(|earlier| {
            let board = boards.board(earlier as u64);
            let (dealer, vulnerable) = (&SEAT_NAMES[board.dealer][..1], board.vulnerable.name());
            format!(
                "\"]\r\n[West \"?\"]\r\n[North \"?\"]\r\n[East \"?\"]\r\n[South \"?\"]\r\n\
                 [Dealer \"{dealer}\"]\r\n[Vulnerable \"{vulnerable}\"]\r\n[Deal \"{dealer}:"
            )
        });
        let before_index = format!(
            "\"]\r\n[Scoring \"?\"]\r\n[Declarer \"?\"]\r\n[Contract \"?\"]\r\n[Result \"?\"]\r\n\
             [Generator \"Yates {} stream {} index ",
            deals.origin(),
            deals.origin().stream()
        );
        let [event, date] = [(&boards.event, "?"), (&boards.date, "????.??.??")]
            .map(|(text, unknown)| text.as_deref().map_or(unknown.into(), escaped));
        let before_board = format!("[Event \"{event}\"]\r\n[Site \"?\"]\r\n[Date \"{date}\"]\r\n[Board \"");
        Ok(Self { boards, before_board, before_hands, before_index })
    }
}

impl Encoder for Pbn {
    fn header(&self, _rows: u64) -> Vec<u8> {
        // The export format has short lines in Latin-1. An event that doesn't fit it is still valid to import.
        let fits = |line: &str| line.is_ascii() && line.len() <= MAX_EXPORT_LINE_BYTES;
        let export = if self.before_board.split_inclusive('\n').all(fits) { "% EXPORT\r\n" } else { "" };
        format!("% PBN 2.1\r\n{export}").into_bytes()
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        let mut game = Vec::new();
        for ((index, deal), earlier) in batch.rows(52).zip(rows_before..) {
            game.clear();
            game.extend(self.before_board.as_bytes());
            let board = self.boards.board(earlier);
            game.extend(itoa::Buffer::new().format(board.number).as_bytes());
            game.extend(self.before_hands[(earlier % 16) as usize].as_bytes());
            for seat in board.dealer..board.dealer + 4 {
                game.extend(spell(&deal.as_chunks().0[seat % 4]));
            }
            game.pop();
            game.extend(self.before_index.as_bytes());
            game.extend(itoa::Buffer::new().format(index).as_bytes());
            // The last game ends in an empty line too, so that files can be joined.
            game.extend(b"\"]\r\n\r\n");
            out.write_all(&game)?;
        }
        Ok(())
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(MAX_GAME_BYTES + self.before_board.len())
    }
}

fn escaped(value: &str) -> String {
    // A value that begins with # would refer to the game before.
    let guard = if value.starts_with('#') { " " } else { "" };
    format!("{guard}{}", value.replace('\\', "\\\\").replace('"', "\\\""))
}

/// `AKQT3.J6.KJ42.95` and a space. Each card's place follows from its order and the dots before it.
pub(super) fn spell(hand: &[u8; 13]) -> [u8; 17] {
    let (mut text, mut cards) = (*b"................ ", mask_of(hand));
    for place in (0..13).rev() {
        let lowest = cards.trailing_zeros() as usize % 64;
        text[place + 3 - lowest / 16] = Rank::LETTERS.as_bytes()[lowest % 16];
        cards &= cards.wrapping_sub(1);
    }
    text
}
