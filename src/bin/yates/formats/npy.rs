//! Rows as a two-dimensional numpy array.

use std::io::{self, Write};

use yates::request::{Batch, Plan};
use yates::{Error, Item};
use yates_input::require;

use super::Dtype;
use super::encoder::{Encoder, PIECE_VALUES, certain_rows, if_short};

pub(crate) struct Npy {
    dtype: Dtype,
    row_len: u64,
    item_bytes: usize,
}

impl Npy {
    pub fn new(plan: &Plan, dtype: Dtype) -> Result<Self, Error> {
        let rows = certain_rows(plan).unwrap_or(0);
        let row_len = plan.row_len() as u64;
        dtype.require_holds(plan.max_value())?;
        require!(
            rows.saturating_mul(row_len * dtype.bytes() as u64) <= i64::MAX as u64,
            "count is {rows}, but a numpy array holds less than 2^63 bytes"
        );
        Ok(Self {
            dtype,
            row_len,
            item_bytes: plan.item_bytes(),
        })
    }

    fn is_verbatim(&self) -> bool {
        cfg!(target_endian = "little") && self.item_bytes == self.dtype.bytes()
    }
}

impl Encoder for Npy {
    fn header(&self, rows: u64) -> Vec<u8> {
        let order = match self.dtype.bytes() {
            1 => '|',
            _ if cfg!(target_endian = "big") => '>',
            _ => '<',
        };
        let kind = if self.dtype.is_signed() { 'i' } else { 'u' };
        let bytes = self.dtype.bytes();
        let row_len = self.row_len;
        let fields = format!(
            "{{'descr': '{order}{kind}{bytes}', 'fortran_order': False, 'shape': ({rows}, {row_len}, ), }}"
        );
        // Format 1.0, padded to 128 bytes, which any shape fits: 118 follow the first 10.
        let start = b"\x93NUMPY\x01\x00\x76\x00";
        [start, format!("{fields:117}\n").as_bytes()].concat()
    }

    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        if self.is_verbatim() {
            return out.write_all(batch.bytes());
        }
        match self.dtype.bytes() {
            1 => widen::<u8>(batch, out),
            2 => widen::<u16>(batch, out),
            4 => widen::<u32>(batch, out),
            _ => widen::<u64>(batch, out),
        }
    }

    fn states_count(&self) -> bool {
        true
    }

    fn row_bytes(&self) -> Option<usize> {
        if_short(self.row_len as usize * self.dtype.bytes()).filter(|_| !self.is_verbatim())
    }
}

/// Writes in the CPU's byte order, which is the one that the header states.
fn widen<T: Item + bytemuck::Pod>(batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    let mut wide = [T::zeroed(); PIECE_VALUES];
    let values = batch.bytes().len() / batch.item_bytes();
    for first in (0..values).step_by(PIECE_VALUES) {
        let piece = &mut wide[..PIECE_VALUES.min(values - first)];
        batch.copy_values(first, piece);
        out.write_all(bytemuck::cast_slice(piece))?;
    }
    Ok(())
}
