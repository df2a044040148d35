//! Rows as `Permutation` messages.

use std::sync::LazyLock;

use bytes::BufMut;
use prost::encoding::{encode_varint, encoded_len_varint};

use super::{ROWS_FIELD, RowEncoder, field_bytes, open_field};
use crate::request::{Batch, Plan};

const VALUES_FIELD: u32 = 1;

/// For each value of two bytes: its varint in the three low bytes, and the length of that in the highest.
static SHORT_VARINTS: LazyLock<Box<[u32; 1 << 16]>> = LazyLock::new(|| {
    let entry = |value| {
        let mut bytes = [0, 0, 0, encoded_len_varint(value) as u8];
        encode_varint(value, &mut &mut bytes[..]);
        u32::from_le_bytes(bytes)
    };
    Vec::from_iter((0..1 << 16).map(entry))
        .try_into()
        .expect("there are so many")
});

pub(in crate::grpc::server::service) struct PermutationEncoder {
    row_len: usize,
    max_value: u32,
}

impl PermutationEncoder {
    pub fn new(plan: &Plan) -> Self {
        Self {
            row_len: plan.row_len(),
            max_value: plan.max_value(),
        }
    }

    /// The bytes of the values in a row that holds the highest ones.
    pub fn most_value_bytes(&self) -> usize {
        let (values, take) = (u64::from(self.max_value) + 1, self.row_len as u64);
        let reaching = |power: u32| values.saturating_sub(128u64.pow(power)).min(take);
        (take + (1..5).map(reaching).sum::<u64>()) as usize
    }
}

impl RowEncoder for PermutationEncoder {
    fn row_bytes(&self) -> usize {
        field_bytes(field_bytes(self.most_value_bytes()))
    }

    fn encode(&self, batch: &Batch, out: &mut &mut [u8]) {
        match batch.item_bytes() {
            _ if self.max_value < 128 => copy_rows(batch, self.row_len, out),
            1 => look_up_rows(batch, |[value]| value.into(), out),
            2 => look_up_rows(batch, u16::from_le_bytes, out),
            _ => encode_rows(batch, out),
        }
    }
}

fn open_row(value_bytes: usize, out: &mut impl BufMut) {
    open_field(ROWS_FIELD, field_bytes(value_bytes), out);
    open_field(VALUES_FIELD, value_bytes, out);
}

/// Below 128 a value is its own varint, and every row opens alike.
fn copy_rows(batch: &Batch, row_len: usize, out: &mut &mut [u8]) {
    let mut opening = [0; 8];
    open_row(row_len, &mut &mut opening[..]);
    let opening_len = field_bytes(field_bytes(row_len)) - row_len;
    let (room, mut end) = (std::mem::take(out), 0);
    for row in batch.bytes().chunks_exact(row_len) {
        room[end..][..8].copy_from_slice(&opening);
        room[end + opening_len..][..row_len].copy_from_slice(row);
        end += opening_len + row_len;
    }
    *out = &mut room[end..];
}

/// The lengths of these varints are random, so a branch on them would often be mispredicted.
fn look_up_rows<const N: usize>(
    batch: &Batch,
    unpack: impl Fn([u8; N]) -> u16 + Copy,
    out: &mut &mut [u8],
) {
    let varints = &**SHORT_VARINTS;
    for row in batch.rows() {
        let values = row.bytes.as_chunks().0.iter().copied().map(unpack);
        let lens = values.clone().map(|value| varint_len(value.into()));
        open_row(lens.sum::<u32>() as usize, out);
        let (room, mut end) = (std::mem::take(out), 0);
        for value in values {
            let varint = varints[usize::from(value)];
            room[end..end + 4].copy_from_slice(&varint.to_le_bytes());
            end += (varint >> 24) as usize;
        }
        *out = &mut room[end..];
    }
}

fn encode_rows(batch: &Batch, out: &mut &mut [u8]) {
    for row in batch.rows() {
        let packed = row.bytes.as_chunks().0.iter();
        let values = packed.map(|&value| u32::from_le_bytes(value));
        open_row(values.clone().map(varint_len).sum::<u32>() as usize, out);
        let (room, mut end) = (std::mem::take(out), 0);
        for value in values {
            room[end..end + 8].copy_from_slice(&varint(value).to_le_bytes());
            end += varint_len(value) as usize;
        }
        *out = &mut room[end..];
    }
}

/// A value takes one byte, and one more for each power of 128 that it reaches.
#[inline(always)]
fn varint_len(value: u32) -> u32 {
    let reaches = |power: u32| u32::from(value >= 1 << (7 * power));
    1 + (1..5).map(reaches).sum::<u32>()
}

/// Each byte has seven bits of the value, and an eighth if more follow.
#[inline(always)]
fn varint(value: u32) -> u64 {
    let digit = |at: u32| (u64::from(value) << at) & (0x7f << (8 * at));
    let flags = 0x80_8080_8080 >> (8 * (6 - varint_len(value)));
    (0..5).map(digit).sum::<u64>() | flags
}
