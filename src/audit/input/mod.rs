//! Reading other people's rows, from text or from a numpy array.
//!
//! The first rows are held until they show what the file is. From then on, each is counted and dropped.

mod checker;
mod counter;
mod items;
mod npy;
mod row;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod titles;

use std::io::{BufReader, Read};

use self::counter::Counter;
pub(super) use self::items::Items;
use self::row::Row;
pub(super) use self::row::Value;
use super::{Audit, MAX_SIZE};
use crate::Error;

type Fault = Box<dyn std::error::Error>;

/// The rows that are held have this many values, and are at least three.
const SURVEYED_VALUES: usize = 100_000;

/// Audits up to `max_rows` rows of `size` items. `notice` hears of what is passed over.
pub(crate) fn audit_file(
    name: &str,
    input: impl Read,
    size: Option<usize>,
    max_rows: u64,
    notice: impl Fn(String),
) -> Result<Audit, Error> {
    let mut rows = Rows { size, max_rows, notice: &notice, held: Vec::new(), held_values: 0, counter: None };
    let counter = read(input, &mut rows).and_then(|()| rows.counter.take().map_or_else(|| rows.survey(), Ok));
    let Counter { checker, sums, sample, warnings, .. } =
        counter.map_err(|cause| Error::invalid("input", format!("{name}: {cause}")))?;
    Ok(Audit { name: name.into(), sums, items: checker.items, sample, warnings, time: None })
}

fn read(mut input: impl Read, rows: &mut Rows) -> Result<(), Fault> {
    let mut start = Vec::new();
    input.by_ref().take(npy::MAGIC.len() as u64).read_to_end(&mut start)?;
    if start == npy::MAGIC {
        npy::read(BufReader::new(input), rows)
    } else {
        text::read(BufReader::new(encoding_rs_io::DecodeReaderBytes::new(start.chain(input))), rows)
    }
}

/// Where a reader puts its rows.
struct Rows<'a> {
    size: Option<usize>,
    max_rows: u64,
    notice: &'a dyn Fn(String),
    held: Vec<Row<'static>>,
    held_values: usize,
    counter: Option<Counter>,
}

impl Rows<'_> {
    fn wants_more(&self) -> bool {
        self.counter.as_ref().is_none_or(|counter| counter.sums.table().rows < self.max_rows)
    }

    fn may_take_a_title(&self) -> bool {
        self.counter.is_none() && self.held.len() < titles::MAX_TITLES
    }

    /// `row` is not empty.
    fn add(&mut self, row: Row) -> Result<(), Fault> {
        if let Some(counter) = &mut self.counter {
            return Ok(counter.add(row)?);
        }
        self.held_values += row.values.len();
        self.held.push(row.owned());
        if self.holds_enough() {
            self.counter = Some(self.survey()?);
        }
        Ok(())
    }

    fn holds_enough(&self) -> bool {
        let last_three = self.held.last_chunk::<3>().map(|rows| rows.each_ref().map(|row| row.values.len()));
        let is_past_titles = last_three.is_some_and(|[one, two, three]| one == two && two == three);
        let count = self.held.len() as u64;
        let has_all_that_is_wanted = count >= self.max_rows.max(2 * titles::MAX_TITLES as u64)
            && count - titles::count_titles(&self.held, &drop) as u64 >= self.max_rows;
        has_all_that_is_wanted
            || self.held_values >= SURVEYED_VALUES && is_past_titles
            || self.held_values > 4 * MAX_SIZE
    }

    fn survey(&mut self) -> Result<Counter, Fault> {
        Ok(Counter::new(std::mem::take(&mut self.held), self.size, self.max_rows, self.notice)?)
    }
}
