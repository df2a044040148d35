//! Rows from a numpy array file.

use std::io::{self, BufReader, Read};

use npyz::{NpyFile, NpyHeader, Order};
use yates_core::text::excerpt;
use yates_input::read_start;

use super::row::{Row, Vocabulary};
use super::{Fault, MAX_SIZE};
use crate::item::Item;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// An array in Fortran order has to be held, since a row is complete only with the last column.
const MAX_HELD_BYTES: usize = 1 << 31;

type Numbers<'a> = Box<dyn Iterator<Item = io::Result<f64>> + 'a>;

pub(super) fn rows<'a>(
    input: impl Read + 'a,
    mut words: Vocabulary,
) -> Result<impl Iterator<Item = Result<Row, Fault>> + 'a, Fault> {
    let mut input = BufReader::new(input);
    let header = header_of(&mut input)?;
    let [count, size] = match *header.shape() {
        [count, size] if (1..=MAX_SIZE as u64).contains(&size) => [count, size],
        ref shape => Err(format!(
            "the shape is {shape:?}, but must be rows × 1 to {MAX_SIZE} items"
        ))?,
    };
    let mut data: Box<dyn Read> = Box::new(input);
    if header.order() == Order::Fortran {
        let width = header.dtype().num_bytes().unwrap_or(0);
        let rows = by_rows(data, count as usize, size as usize, width)?;
        data = Box::new(io::Cursor::new(rows));
    }
    let mut numbers = numbers_of(NpyFile::with_header(header, data))?;
    Ok((0..count).map(move |index| {
        let (place, mut items) = (("row", index), Vec::with_capacity(size as usize));
        for number in numbers.by_ref().take(size as usize) {
            let failed = |error| format!("row {index} of {count} can't be read: {error}");
            let item = match number.map_err(failed)? {
                code if code as u32 as f64 != code => words.item(&code.to_string()),
                code if code < words.deck.len() as f64 => words.deck[code as usize].clone(),
                number => Item::Number(number as i64),
            };
            items.push(item);
        }
        let ends = Vec::from_iter(1..=items.len());
        Ok(Row { place, items, ends })
    }))
}

/// The bytes of an array that is stored column by column. Each value has `width` of them.
fn by_rows(data: impl Read, count: usize, size: usize, width: usize) -> Result<Vec<u8>, Fault> {
    let len = count.saturating_mul(size).saturating_mul(width.max(1));
    if len > MAX_HELD_BYTES {
        Err(format!(
            "an array in Fortran order may have {MAX_HELD_BYTES} bytes: save it in C order"
        ))?;
    }
    let columns = read_start(data, len)?;
    if columns.len() < len {
        Err("the file ends before its last column")?;
    }
    let mut rows = Vec::new();
    rows.try_reserve_exact(len)?;
    for at in 0..count * size {
        rows.extend(&columns[(at % size * count + at / size) * width..][..width]);
    }
    Ok(rows)
}

/// npyz trusts the header's length, multiplies the shape unchecked, and takes exponential time for nested brackets.
fn header_of(mut input: impl Read) -> Result<NpyHeader, Fault> {
    let start = read_start(&mut input, MAGIC.len() + 2)?;
    let len = read_start(&mut input, if start.ends_with(&[1, 0]) { 2 } else { 4 })?;
    let bytes = len
        .iter()
        .rfold(0, |sum, &byte| sum << 8 | usize::from(byte));
    let text = String::from_utf8_lossy(&read_start(input, bytes.min(4096))?)
        .replace("'=", "'<")
        .replace("\"=", "\"<");
    if text.len() != bytes
        || text.matches(['{', '(', '[']).count() > 2
        || text.matches(char::is_numeric).count() > 19
    {
        Err(format!(
            "the npy header {} is not that of a table of numbers",
            excerpt(text.trim())
        ))?;
    }
    let header = NpyHeader::from_reader(&[&start, &len, text.as_bytes()].concat()[..]);
    let unreadable = |cause: String| format!("the npy header can't be read: {}", excerpt(&cause));
    Ok(header.map_err(|error| unreadable(error.to_string()))?)
}

fn numbers_of<'a>(mut file: NpyFile<impl Read + 'a>) -> Result<Numbers<'a>, String> {
    macro_rules! try_types {
        ($($type:ty)*) => {$(
            file = match file.try_data::<$type>() {
                Ok(numbers) => return Ok(Box::new(numbers.map(|number| Ok(number? as f64)))),
                Err(file) => file,
            };
        )*};
    }
    try_types!(u8 u16 u32 u64 i8 i16 i32 i64 f32 f64);
    Err(format!(
        "the dtype is {}, but must be an integer, float32 or float64",
        file.dtype().descr()
    ))
}
