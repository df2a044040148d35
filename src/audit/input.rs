//! Reading other people's rows, from text or from a numpy array.

use std::io::{self, BufRead, BufReader, Read};

use npyz::TypeChar;

use super::{Audit, MAX_SIZE, Tally};
use crate::Error;
use crate::error::excerpt;

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// Room for the longest row in numpy's default text format, which has 25 characters for a value.
const MAX_LINE_BYTES: usize = 32 * MAX_SIZE;
const MAX_TITLE_LINES: u64 = 20;

type Fault = Box<dyn std::error::Error>;

/// Audits up to `max_rows` rows. `skipped` hears of each title line that is passed over.
pub(crate) fn audit_file(
    name: &str,
    input: impl Read,
    max_rows: u64,
    skipped: impl Fn(String),
) -> Result<Audit, Error> {
    let mut rows = Rows {
        max_rows,
        first: 0,
        sample: Vec::new(),
        tally: None,
        row: Vec::new(),
        last_seen_in: Vec::new(),
    };
    let fault = |cause: &dyn std::fmt::Display| Error::invalid("input", format!("{name}: {cause}"));
    read(input, &mut rows, skipped).map_err(|cause| fault(&cause))?;
    let tally = rows.tally.ok_or_else(|| fault(&"there are no rows of numbers"))?;
    Ok(Audit { name: name.into(), tally, sample: rows.sample, time: None })
}

fn read(mut input: impl Read, rows: &mut Rows, skipped: impl Fn(String)) -> Result<(), Fault> {
    let mut start = Vec::new();
    input.by_ref().take(NPY_MAGIC.len() as u64).read_to_end(&mut start)?;
    let input = start.chain(input);
    if start == NPY_MAGIC {
        read_npy(BufReader::new(input), rows)
    } else {
        read_text(BufReader::new(encoding_rs_io::DecodeReaderBytes::new(input)), rows, skipped)
    }
}

/// Checks that rows are permutations like the first one, and tallies them.
struct Rows {
    max_rows: u64,
    first: u32,
    sample: Vec<u32>,
    tally: Option<Tally>,
    row: Vec<u32>,
    /// For each item, the number of the last row that held it.
    last_seen_in: Vec<u64>,
}

impl Rows {
    fn wants_more(&self) -> bool {
        self.tally.as_ref().is_none_or(|tally| tally.rows < self.max_rows)
    }

    fn add(&mut self, values: &[f64]) -> Result<(), String> {
        let size = values.len();
        if size > MAX_SIZE {
            return Err(format!("there are {size} values, but an audit takes at most {MAX_SIZE}"));
        }
        let tally = self.tally.get_or_insert_with(|| {
            self.first = u32::from(!values.contains(&0.0));
            self.sample = values.iter().map(|&value| value as u32).collect();
            self.last_seen_in = vec![0; size];
            Tally::new(size)
        });
        if size != tally.size {
            return Err(format!("there are {size} values, but the first row has {}", tally.size));
        }
        let (first, last, number) = (self.first, self.first + size as u32 - 1, tally.rows + 1);
        // A column of row numbers is the usual reason for a first row to be wrong.
        let hint =
            if number == 1 { " (a row must be a whole permutation, with no index column)" } else { "" };
        self.row.clear();
        for &value in values {
            let item = value as u32;
            if f64::from(item) != value || !(first..=last).contains(&item) {
                return Err(format!("{value} is not a whole number from {first} to {last}{hint}"));
            }
            if std::mem::replace(&mut self.last_seen_in[(item - first) as usize], number) == number {
                return Err(format!("{value} appears twice{hint}"));
            }
            self.row.push(item - first);
        }
        tally.add(&self.row);
        Ok(())
    }
}

fn read_text(mut input: impl BufRead, rows: &mut Rows, skipped: impl Fn(String)) -> Result<(), Fault> {
    let (mut bytes, mut values, mut number, mut titles) = (Vec::new(), Vec::new(), 0u64, 0);
    while rows.wants_more() && next_line(&mut input, &mut bytes)? {
        number += 1;
        let at_line = |cause| format!("line {number}: {cause}");
        if bytes.len() > MAX_LINE_BYTES {
            return Err(at_line(format!("it is longer than {MAX_LINE_BYTES} bytes")).into());
        }
        let line = String::from_utf8_lossy(&bytes);
        // Quotes and brackets come from spreadsheets, JSON lines and printed lists.
        let is_gap = |letter: char| {
            letter.is_whitespace() || matches!(letter, ',' | ';' | '"' | '[' | ']' | '\u{feff}')
        };
        let mut cells = line.split(is_gap).filter(|cell| !cell.is_empty()).peekable();
        if cells.peek().is_none_or(|cell| *cell == "#") {
            continue;
        }
        let mut words = Vec::new();
        values.clear();
        cells.for_each(|cell| cell.parse().map_or_else(|_| words.push(cell), |value| values.push(value)));
        match words[..] {
            [] => rows.add(&values).map_err(at_line)?,
            _ if rows.tally.is_none() && titles < MAX_TITLE_LINES && 2 * words.len() >= values.len() => {
                titles += 1;
                skipped(format!("skipped line {number} as a title: {}", excerpt(&line)));
            }
            [word, ..] => {
                let rule = "values are separated by spaces, tabs, commas or semicolons";
                return Err(at_line(format!("{} is not a number ({rule})", excerpt(word))).into());
            }
        }
    }
    Ok(())
}

/// Reads up to LF, CRLF or CR, but not far past the limit. Returns whether there was a line.
fn next_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    line.clear();
    while line.len() <= MAX_LINE_BYTES {
        let buffer = input.fill_buf()?;
        let len = buffer.iter().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(buffer.len());
        let end = buffer.get(len).copied();
        line.extend(&buffer[..len]);
        input.consume(len + usize::from(end.is_some()));
        if end == Some(b'\r') && input.fill_buf()?.starts_with(b"\n") {
            input.consume(1);
        }
        if end.is_some() || len == 0 {
            return Ok(end.is_some() || !line.is_empty());
        }
    }
    Ok(true)
}

fn read_npy(input: impl Read, rows: &mut Rows) -> Result<(), Fault> {
    let array = npyz::NpyFile::new(input)?;
    let (count, size) = match *array.shape() {
        [count, size] if (1..=MAX_SIZE as u64).contains(&size) => (count, size as usize),
        ref shape => {
            return Err(format!("the shape is {shape:?}, but must be rows × 1 to {MAX_SIZE} items").into());
        }
    };
    if array.order() == npyz::Order::Fortran {
        return Err("the array is stored by columns: save numpy.ascontiguousarray of it".into());
    }
    macro_rules! as_floats {
        ($($kind:ident $bytes:literal $number:ty),*) => {
            match array.dtype() {
                $(npyz::DType::Plain(name) if (name.type_char(), name.size_field()) == (TypeChar::$kind, $bytes) => {
                    Box::new(array.data::<$number>()?.map(|value| value.map(|value| value as f64)))
                })*
                other => return Err(format!("the dtype is {}, but must be an integer or a float", other.descr()).into()),
            }
        };
    }
    let mut values: Box<dyn Iterator<Item = io::Result<f64>>> = as_floats!(
        Int 1 i8, Int 2 i16, Int 4 i32, Int 8 i64, Uint 1 u8, Uint 2 u16, Uint 4 u32, Uint 8 u64, Float 4 f32, Float 8 f64
    );
    for number in 0..count.min(rows.max_rows) {
        let row: io::Result<Vec<_>> = values.by_ref().take(size).collect();
        let row = row.map_err(|error| format!("row {number} of {count} can't be read: {error}"))?;
        rows.add(&row).map_err(|cause| format!("row {number}: {cause}"))?;
    }
    Ok(())
}
