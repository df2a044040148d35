//! Bridge deals in PBN, by the library's writer.

use std::io::{self, Write};

use yates::Error;
use yates::boards::{Boards, PbnWriter};
use yates::request::{Batch, Plan};

use super::encoder::Encoder;

/// Without its event and date.
const MAX_GAME_BYTES: usize = 576;

pub(crate) struct Pbn {
    writer: PbnWriter,
    game_bytes: usize,
}

impl Pbn {
    pub fn new(plan: &Plan, boards: Boards) -> Result<Self, Error> {
        let text_bytes: usize = boards
            .event
            .iter()
            .chain(&boards.date)
            .map(String::len)
            .sum();
        // Escaping can double the text.
        Ok(Self {
            writer: PbnWriter::new(plan, boards)?,
            game_bytes: MAX_GAME_BYTES + 2 * text_bytes,
        })
    }
}

impl Encoder for Pbn {
    fn header(&self, _rows: u64) -> Vec<u8> {
        self.writer.header().into_bytes()
    }

    fn numbers_rows(&self) -> bool {
        true
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        self.writer.write(batch, rows_before, out)
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(self.game_bytes)
    }
}
