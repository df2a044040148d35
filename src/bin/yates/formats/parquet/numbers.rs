//! The columns of numbers, which the library encodes.

use std::sync::Arc;

use parquet::basic::Type;
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{DataType, Int32Type, Int64Type};
use parquet::errors::Result;

use super::{Column, Parquet};

/// So many values are widened at a time, unless one row has more.
const PIECE_VALUES: usize = 1 << 14;

impl Parquet {
    pub(super) fn index_column(&self, indexes: &[u64]) -> Result<Column> {
        // Parquet keeps an unsigned number in the bits of a signed one.
        self.column::<Int64Type>(0, |writer| {
            writer
                .write_batch(bytemuck::cast_slice(indexes), None, None)
                .map(drop)
        })
    }

    pub(super) fn values_column(&self, packed: &[u8]) -> Result<Column> {
        match self.schema.column(1).physical_type() {
            Type::INT32 => self.lists::<Int32Type>(packed, u32::cast_signed),
            _ => self.lists::<Int64Type>(packed, i64::from),
        }
    }

    fn lists<T: DataType>(&self, packed: &[u8], widen: impl Fn(u32) -> T::T) -> Result<Column> {
        let piece_rows = (PIECE_VALUES / self.row_len).max(1);
        // Each value is there, and each but a row's first continues a list.
        let definitions = vec![1; piece_rows * self.row_len];
        let mut repetitions = definitions.clone();
        repetitions
            .iter_mut()
            .step_by(self.row_len)
            .for_each(|level| *level = 0);
        let mut values = Vec::new();
        self.column::<T>(1, |writer| {
            for piece in packed.chunks(definitions.len() * self.item_bytes) {
                values.clear();
                match self.item_bytes {
                    1 => values.extend(piece.iter().map(|&item| widen(item.into()))),
                    2 => values.extend(
                        piece
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&item| widen(u16::from_le_bytes(item).into())),
                    ),
                    _ => values.extend(
                        piece
                            .as_chunks()
                            .0
                            .iter()
                            .map(|&item| widen(u32::from_le_bytes(item))),
                    ),
                }
                let len = values.len();
                writer.write_batch(
                    &values,
                    Some(&definitions[..len]),
                    Some(&repetitions[..len]),
                )?;
            }
            Ok(())
        })
    }

    fn column<T: DataType>(
        &self,
        number: usize,
        write: impl FnOnce(&mut ColumnWriterImpl<T>) -> Result<()>,
    ) -> Result<Column> {
        Column::new(|pages| {
            let properties = Arc::clone(&self.properties);
            let mut writer =
                ColumnWriterImpl::<T>::new(self.schema.column(number), properties, pages);
            write(&mut writer)?;
            writer.close()
        })
    }
}
