//! Permutations as decimal text, a row to a line.

use std::io::{self, Write};

use yates::Error;
use yates::request::{Batch, Plan};
use yates_input::require;

use super::encoder::{Encoder, PIECE_VALUES, if_short};

/// Room for ten digits, a separator and what may stand between two rows.
const MAX_VALUE_BYTES: usize = 16;

const MAX_NAMED_COLUMNS: usize = 10_000_000;

pub(crate) struct Lines {
    has_header: bool,
    open: &'static [u8],
    separator: u8,
    close: &'static [u8],
    row_len: usize,
    /// The longest value, with its separator.
    value_bytes: usize,
    /// The text and separator of each narrow value, with their length in the last byte.
    spellings: Vec<[u8; 8]>,
}

impl Lines {
    pub fn text(plan: &Plan) -> Self {
        Self::new(plan, b"", b' ', b"\n")
    }

    /// Without a header, pandas would take the first row for one.
    pub fn csv(plan: &Plan, has_header: Option<bool>) -> Result<Self, Error> {
        let columns = plan.row_len();
        let has_header = has_header.unwrap_or(!plan.is_literal() && columns <= MAX_NAMED_COLUMNS);
        require!(
            !has_header || columns <= MAX_NAMED_COLUMNS,
            "a row has {columns} values, but --header names at most {MAX_NAMED_COLUMNS} columns"
        );
        Ok(Self {
            has_header,
            ..Self::new(plan, b"", b',', b"\n")
        })
    }

    pub fn jsonl(plan: &Plan) -> Self {
        Self::new(plan, b"[", b',', b"]\n")
    }

    fn new(plan: &Plan, open: &'static [u8], separator: u8, close: &'static [u8]) -> Self {
        let tabulated = if plan.item_bytes() <= 2 {
            plan.max_value() + 1
        } else {
            0
        };
        let spell = |value| {
            let mut spelling = [0; 8];
            spelling[7] = write_decimal(value, separator, &mut spelling) as u8;
            spelling
        };
        let spellings = (0..tabulated).map(spell).collect();
        let value_bytes = plan.max_value().to_string().len() + 1;
        Self {
            has_header: false,
            open,
            separator,
            close,
            row_len: plan.row_len(),
            value_bytes,
            spellings,
        }
    }

    fn encode_values<const N: usize>(
        &self,
        values: &[[u8; N]],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut text = vec![0; 2 * PIECE_VALUES * MAX_VALUE_BYTES];
        let mut len = 0;
        for row in values.chunks_exact(self.row_len) {
            len += put(self.open, &mut text[len..]);
            for piece in row.chunks(PIECE_VALUES) {
                if len > PIECE_VALUES * MAX_VALUE_BYTES / 4 {
                    out.write_all(&text[..std::mem::take(&mut len)])?;
                }
                len += self.spell(piece, &mut text[len..]);
            }
            // The row's end replaces its last separator.
            len = len - 1 + put(self.close, &mut text[len - 1..]);
        }
        out.write_all(&text[..len])
    }

    #[inline(always)]
    fn spell<const N: usize>(&self, values: &[[u8; N]], text: &mut [u8]) -> usize {
        let mut len = 0;
        for &value in values {
            if N <= 2 {
                // Copying all 8 bytes avoids a branch on the number of digits.
                let spelling = &self.spellings[unpack(value) as usize];
                text[len..len + 8].copy_from_slice(spelling);
                len += usize::from(spelling[7]);
            } else {
                len += write_decimal(unpack(value), self.separator, &mut text[len..]);
            }
        }
        len
    }
}

impl Encoder for Lines {
    /// Names and not numbers, which a reader could take for a row.
    fn header(&self, _rows: u64) -> Vec<u8> {
        if !self.has_header {
            return Vec::new();
        }
        let others: String = (1..self.row_len)
            .map(|position| format!(",p{position}"))
            .collect();
        format!("p0{others}\n").into_bytes()
    }

    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        match batch.item_bytes() {
            1 => self.encode_values::<1>(batch.bytes().as_chunks().0, out),
            2 => self.encode_values::<2>(batch.bytes().as_chunks().0, out),
            _ => self.encode_values::<4>(batch.bytes().as_chunks().0, out),
        }
    }

    fn row_bytes(&self) -> Option<usize> {
        if_short(self.row_len * self.value_bytes + self.open.len() + self.close.len())
    }
}

/// A packed value of up to 4 bytes.
#[inline(always)]
fn unpack<const N: usize>(item: [u8; N]) -> u32 {
    let mut wide = [0; 4];
    wide[..N].copy_from_slice(&item);
    u32::from_le_bytes(wide)
}

fn write_decimal(value: u32, separator: u8, text: &mut [u8]) -> usize {
    let digits = put(itoa::Buffer::new().format(value).as_bytes(), text);
    text[digits] = separator;
    digits + 1
}

#[inline(always)]
fn put(bytes: &[u8], text: &mut [u8]) -> usize {
    text[..bytes.len()].copy_from_slice(bytes);
    bytes.len()
}
