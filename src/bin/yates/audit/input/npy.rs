//! Rows from a numpy array file.

use std::io::{self, Read};

use yates::text::excerpt;

use super::row::{FileRow, Place, Value};
use super::{Fault, Rows};
use crate::audit::MAX_SIZE;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// Far above the 118 bytes that a table of numbers needs.
const MAX_HEADER_BYTES: u32 = 1 << 16;

struct Header {
    number: Number,
    by_columns: bool,
    count: u64,
    size: usize,
}

/// How one value is stored.
#[derive(Clone, Copy)]
struct Number {
    /// `i`, `u` or `f`.
    kind: u8,
    bytes: usize,
    big_endian: bool,
}

/// `input` begins after the magic string.
pub(super) fn read(mut input: impl Read, rows: &mut Rows) -> Result<(), Fault> {
    let text = header_text(&mut input)
        .map_err(|error| format!("the npy header can't be read: {error}"))?;
    let Header {
        number,
        by_columns,
        count,
        size,
    } = Header::parse(&text)?;
    let wanted = count.min(rows.max_rows);
    // A row is complete only with the last column, so such an array has to be held.
    let columns = if by_columns {
        read_columns(&mut input, size, count, wanted, number)?
    } else {
        Vec::new()
    };
    let mut bytes = vec![0; size * number.bytes];
    for row in 0..wanted {
        let values = if by_columns {
            let cells = columns
                .chunks_exact(number.bytes)
                .skip(row as usize)
                .step_by(wanted as usize);
            cells
                .map(|cell| Value::Number(number.value(cell)))
                .collect()
        } else {
            input
                .read_exact(&mut bytes)
                .map_err(|error| format!("row {row} of {count} can't be read: {error}"))?;
            bytes
                .chunks_exact(number.bytes)
                .map(|cell| Value::Number(number.value(cell)))
                .collect()
        };
        rows.add(FileRow::new(Place::Row(row), values))?;
    }
    Ok(())
}

/// The first `wanted` values of each column. The buffer grows with the data, whatever the header claims.
fn read_columns(
    mut input: impl Read,
    size: usize,
    count: u64,
    wanted: u64,
    number: Number,
) -> Result<Vec<u8>, Fault> {
    let [kept, skipped] = [wanted, count - wanted].map(|values| values * number.bytes as u64);
    let mut columns = Vec::new();
    for column in 0..size {
        let read = input.by_ref().take(kept).read_to_end(&mut columns)? as u64
            + io::copy(&mut input.by_ref().take(skipped), &mut io::sink())?;
        if read < kept + skipped {
            return Err(
                format!("column {column} of {size} can't be read: the file ends early").into(),
            );
        }
    }
    Ok(columns)
}

fn header_text(input: &mut impl Read) -> io::Result<String> {
    let mut version = [0; 2];
    let mut len = [0; 4];
    input.read_exact(&mut version)?;
    match version[0] {
        1 => input.read_exact(&mut len[..2])?,
        2 | 3 => input.read_exact(&mut len)?,
        other => {
            return Err(io::Error::other(format!(
                "its version is {other}, but 1 to 3 are known"
            )));
        }
    }
    let len = u32::from_le_bytes(len);
    if len > MAX_HEADER_BYTES {
        return Err(io::Error::other(format!(
            "it has {len} bytes, but at most {MAX_HEADER_BYTES} are read"
        )));
    }
    let mut text = vec![0; len as usize];
    input.read_exact(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

impl Header {
    /// Reads `{'descr': '<i8', 'fortran_order': False, 'shape': (3, 5), }`, with its keys in any order.
    /// It is a Python literal, but nothing that we can use has more structure than this.
    fn parse(text: &str) -> Result<Self, String> {
        let plain: String = text
            .split_whitespace()
            .collect::<String>()
            .replace('"', "'");
        let field = |key: &str, open: &str, close: &[char]| {
            let value = plain
                .split_once(&format!("'{key}':{open}"))
                .and_then(|(_, rest)| rest.split_once(close));
            value.map(|(value, _)| value).ok_or_else(|| {
                format!(
                    "the npy header {} has no {key} of an array of numbers",
                    excerpt(text.trim())
                )
            })
        };
        let number = Number::parse(field("descr", "'", &['\''])?)?;
        let by_columns = match field("fortran_order", "", &[',', '}'])? {
            "True" => true,
            "False" => false,
            other => {
                return Err(format!(
                    "fortran_order is {}, but must be True or False",
                    excerpt(other)
                ));
            }
        };
        let shape = field("shape", "(", &[')'])?;
        let lengths = shape
            .split_terminator(',')
            .map(|length| length.trim_end_matches('L').parse::<u64>().ok());
        match *lengths.collect::<Vec<_>>() {
            [Some(count), Some(size)] if (1..=MAX_SIZE as u64).contains(&size) => {
                if count > i64::MAX as u64 / (size * number.bytes as u64) {
                    return Err(format!(
                        "the shape is ({count}, {size}), which is more than any file holds"
                    ));
                }
                Ok(Self {
                    number,
                    by_columns,
                    count,
                    size: size as usize,
                })
            }
            _ => Err(format!(
                "the shape is {}, but must be rows × 1 to {MAX_SIZE} items",
                excerpt(shape)
            )),
        }
    }
}

impl Number {
    fn parse(descr: &str) -> Result<Self, String> {
        let big_endian =
            descr.starts_with('>') || cfg!(target_endian = "big") && !descr.starts_with('<');
        match *descr
            .strip_prefix(['<', '>', '=', '|'])
            .unwrap_or(descr)
            .as_bytes()
        {
            [kind @ (b'i' | b'u'), digit @ (b'1' | b'2' | b'4' | b'8')]
            | [kind @ b'f', digit @ (b'4' | b'8')] => Ok(Self {
                kind,
                bytes: usize::from(digit - b'0'),
                big_endian,
            }),
            _ => Err(format!(
                "the dtype is {}, but must be an integer, float32 or float64",
                excerpt(descr)
            )),
        }
    }

    fn value(self, cell: &[u8]) -> f64 {
        let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = if self.big_endian {
            cell.iter().fold(0, append)
        } else {
            cell.iter().rfold(0, append)
        };
        let unused = 64 - 8 * self.bytes;
        match (self.kind, self.bytes) {
            (b'f', 4) => f32::from_bits(bits as u32).into(),
            (b'f', _) => f64::from_bits(bits),
            (b'i', _) => ((bits << unused) as i64 >> unused) as f64,
            _ => bits as f64,
        }
    }
}
