//! Rows as a two-dimensional numpy array.

use std::io::{self, Write};

use npyz::WriterBuilder;

use super::{Encoder, PIECE_VALUES};
use crate::Error;
use crate::error::require;
use crate::rows::{Chunk, Source, Width, pack, unpack, with_width};

/// numpy's integer types.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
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

    fn width(self) -> Width {
        Width::holding(self.max())
    }
}

pub(crate) struct Npy {
    dtype: Dtype,
    row_len: u64,
    packed_width: Width,
}

impl Npy {
    pub fn new(source: &impl Source, dtype: Dtype, rows: u64) -> Result<Self, Error> {
        let (max, row_len) = (source.max_value(), source.row_len() as u64);
        require!(
            u64::from(max) <= dtype.max(),
            "dtype",
            "dtype is {}, which stops at {}, but values go up to {max}",
            format!("{dtype:?}").to_lowercase(),
            dtype.max()
        );
        require!(
            rows.saturating_mul(row_len * dtype.width().bytes() as u64) <= i64::MAX as u64,
            "count",
            "count is {rows}, but a numpy array holds less than 2^63 bytes"
        );
        Ok(Self { dtype, row_len, packed_width: source.packed_width() })
    }
}

impl Encoder for Npy {
    fn header(&self, rows: u64) -> io::Result<Vec<u8>> {
        fn header_for<T: npyz::AutoSerialize>(shape: &[u64]) -> io::Result<Vec<u8>> {
            let mut header = Vec::new();
            npyz::WriteOptions::<T>::new().default_dtype().shape(shape).writer(&mut header).begin_nd()?;
            Ok(header)
        }
        let header_for_dtype = match self.dtype {
            Dtype::Int8 => header_for::<i8>,
            Dtype::Int16 => header_for::<i16>,
            Dtype::Int32 => header_for::<i32>,
            Dtype::Int64 => header_for::<i64>,
            Dtype::Uint8 => header_for::<u8>,
            Dtype::Uint16 => header_for::<u16>,
            Dtype::Uint32 => header_for::<u32>,
            Dtype::Uint64 => header_for::<u64>,
        };
        header_for_dtype(&[rows, self.row_len])
    }

    fn encode(&self, chunk: &Chunk, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        with_width!(self.packed_width, FROM => with_width!(self.dtype.width(), TO => widen::<FROM, TO>(&chunk.packed, out)))
    }

    fn states_count(&self) -> bool {
        true
    }

    fn is_verbatim(&self) -> bool {
        cfg!(target_endian = "little") && self.packed_width == self.dtype.width()
    }
}

/// Writes in the CPU's byte order, which is the one that the header states.
fn widen<const FROM: usize, const TO: usize>(packed: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut wide = [[0; TO]; PIECE_VALUES];
    for piece in packed.as_chunks::<FROM>().0.chunks(PIECE_VALUES) {
        for (wide, &value) in wide.iter_mut().zip(piece) {
            *wide = pack(unpack(value));
            if cfg!(target_endian = "big") {
                wide.reverse();
            }
        }
        out.write_all(wide[..piece.len()].as_flattened())?;
    }
    Ok(())
}
