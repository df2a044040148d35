//! Bridge deals in PBN and LIN, by the library's writers.

use std::io::{self, Write};

use yates::boards::{LinWriter, PbnWriter};
use yates::request::Batch;

use super::encoder::Encoder;

impl Encoder for PbnWriter {
    fn header(&self, _rows: u64) -> Vec<u8> {
        self.header().into_bytes()
    }

    fn numbers_rows(&self) -> bool {
        true
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        self.write(batch, rows_before, out)
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(self.board_bytes())
    }
}

impl Encoder for LinWriter {
    fn numbers_rows(&self) -> bool {
        true
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        self.write(batch, rows_before, out)
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(self.board_bytes())
    }
}
