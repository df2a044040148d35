//! Reading other people's rows, from text or from a numpy array.

mod npy;
#[cfg(test)]
mod tests;
mod text;

use std::io::{BufReader, Read};

use super::{Audit, MAX_SIZE, Tally};
use crate::Error;

type Fault = Box<dyn std::error::Error>;

/// Audits up to `max_rows` rows. `notice` hears of what is passed over, and of what is in doubt.
pub(crate) fn audit_file(
    name: &str,
    input: impl Read,
    max_rows: u64,
    notice: impl Fn(String),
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
    read(input, &mut rows, notice).map_err(|cause| fault(&cause))?;
    let tally = rows.tally.ok_or_else(|| fault(&"there are no rows of numbers"))?;
    Ok(Audit { name: name.into(), tally, sample: rows.sample, time: None })
}

fn read(mut input: impl Read, rows: &mut Rows, notice: impl Fn(String)) -> Result<(), Fault> {
    let mut start = Vec::new();
    input.by_ref().take(npy::MAGIC.len() as u64).read_to_end(&mut start)?;
    if start == npy::MAGIC {
        npy::read(BufReader::new(input), rows)
    } else {
        text::read(BufReader::new(encoding_rs_io::DecodeReaderBytes::new(start.chain(input))), rows, notice)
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
    fn is_empty(&self) -> bool {
        self.tally.is_none()
    }

    fn wants_more(&self) -> bool {
        self.tally.as_ref().is_none_or(|tally| tally.rows < self.max_rows)
    }

    fn add(&mut self, values: &[f64]) -> Result<(), String> {
        let size = values.len();
        if !(1..=MAX_SIZE).contains(&size) {
            return Err(format!("there are {size} values, but an audit takes 1 to {MAX_SIZE}"));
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
        // A column of row numbers, from 0 or from 1, is the usual reason for an early row to be wrong.
        let may_be_index = number <= 3 && [number - 1, number].contains(&(values[0] as u64));
        let hint =
            if may_be_index { " (a row must be a whole permutation, with no index column)" } else { "" };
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
