//! Rows as a two-dimensional numpy array.

use std::io::{self, Write};

use yates::Error;
use yates::request::{Batch, Plan};

use super::encoder::{Encoder, PIECE_VALUES, if_short, unpack};
use crate::require::require;

/// numpy's integer types.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Dtype {
    Int8,
    Int16,
    Int32,
    // Narrow integers wrap silently in numpy.
    #[default]
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
}

impl Dtype {
    pub const ALL: [Self; 8] = [
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::Uint8,
        Self::Uint16,
        Self::Uint32,
        Self::Uint64,
    ];

    pub fn name(self) -> &'static str {
        [
            "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
        ][self as usize]
    }

    fn max(self) -> u64 {
        match self {
            Self::Int8 => i8::MAX as u64,
            Self::Int16 => i16::MAX as u64,
            Self::Int32 => i32::MAX as u64,
            Self::Int64 => i64::MAX as u64,
            Self::Uint8 => u8::MAX.into(),
            Self::Uint16 => u16::MAX.into(),
            Self::Uint32 => u32::MAX.into(),
            Self::Uint64 => u64::MAX,
        }
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    fn bytes(self) -> usize {
        self.max().ilog2() as usize / 8 + 1
    }
}

pub(crate) struct Npy {
    dtype: Dtype,
    row_len: u64,
    item_bytes: usize,
}

impl Npy {
    pub fn new(plan: &Plan, dtype: Dtype, rows: u64) -> Result<Self, Error> {
        let row_len = plan.row_len() as u64;
        plan.require_dtype(dtype.name(), dtype.max())?;
        require!(
            rows.saturating_mul(row_len * dtype.bytes() as u64) <= i64::MAX as u64,
            "count",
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
        [
            &b"\x93NUMPY\x01\x00\x76\x00"[..],
            format!("{fields:117}\n").as_bytes(),
        ]
        .concat()
    }

    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        if self.is_verbatim() {
            return out.write_all(batch.bytes());
        }
        match self.dtype.bytes() {
            1 => widen_to::<1>(batch, out),
            2 => widen_to::<2>(batch, out),
            4 => widen_to::<4>(batch, out),
            _ => widen_to::<8>(batch, out),
        }
    }

    fn states_count(&self) -> bool {
        true
    }

    fn row_bytes(&self) -> Option<usize> {
        if_short(self.row_len as usize * self.dtype.bytes()).filter(|_| !self.is_verbatim())
    }
}

fn widen_to<const TO: usize>(batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
    match batch.item_bytes() {
        1 => widen::<1, TO>(batch.bytes(), out),
        2 => widen::<2, TO>(batch.bytes(), out),
        _ => widen::<4, TO>(batch.bytes(), out),
    }
}

/// Writes in the CPU's byte order, which is the one that the header states.
fn widen<const FROM: usize, const TO: usize>(packed: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut wide = [[0; TO]; PIECE_VALUES];
    for piece in packed.as_chunks::<FROM>().0.chunks(PIECE_VALUES) {
        for (wide, &value) in wide.iter_mut().zip(piece) {
            wide.copy_from_slice(&u64::from(unpack(value)).to_le_bytes()[..TO]);
            if cfg!(target_endian = "big") {
                wide.reverse();
            }
        }
        out.write_all(wide[..piece.len()].as_flattened())?;
    }
    Ok(())
}
