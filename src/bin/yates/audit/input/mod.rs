//! Reading other people's rows, from text or from a numpy array.
//!
//! Bridge deals are read by their formats. Of other files, the first rows are held until they show what the
//! items are. From then on, each is counted and dropped.

mod bridge;
mod checker;
mod dotted;
mod format;
mod intake;
mod items;
mod named;
mod npy;
mod records;
mod row;
mod survey;
#[cfg(test)]
mod tests;
mod text;
mod titles;

use std::io::{BufReader, Read};

use yates::Error;

pub(crate) use self::format::InputFormat;
use self::intake::Intake;
pub(super) use self::items::Items;
use self::records::{Brackets, Records};
use self::row::FileRow;
pub(super) use self::row::Value;
use super::MAX_SIZE;
use super::outcome::Audit;
use crate::files::{Limits, Lines, packed};

type Fault = Box<dyn std::error::Error>;

/// The rows that are held have this many values, and are at least three.
const SURVEYED_VALUES: usize = 100_000;

/// What the user has said of a file's items.
#[derive(Clone, Copy, Default)]
pub(crate) struct Known<'a> {
    pub size: Option<usize>,
    /// The named cards that were shuffled, with their copies.
    pub deck: Option<&'a [(String, u32)]>,
}

/// Audits up to `max_rows` rows. `notice` hears of what is passed over.
pub(crate) fn audit_file(
    name: &str,
    input: impl Read,
    known: Known,
    max_rows: u64,
    notice: impl Fn(String),
) -> Result<Audit, Error> {
    let rows = Rows {
        known,
        max_rows,
        notice: &notice,
        held: Vec::new(),
        held_values: 0,
        intake: None,
    };
    read(name, input, rows).map_err(|cause| match cause.downcast() {
        Ok(ours) => *ours,
        Err(cause) => Error::invalid("input", format!("{name}: {cause}")),
    })
}

fn read(name: &str, mut input: impl Read, mut rows: Rows) -> Result<Audit, Fault> {
    let magic = start_of(&mut input, packed::START_BYTES as u64)?;
    if let Some(rest) = magic.strip_prefix(npy::MAGIC) {
        npy::read(BufReader::new(rest.chain(input)), &mut rows)?;
        return rows.into_audit(name);
    }
    packed::refuse("input", name, &magic, "yates audit --input -")?;

    let mut text = yates::decoding::decoded(magic.chain(input));
    let start = start_of(&mut text, InputFormat::START_BYTES as u64)?;
    let text = BufReader::new(start.chain(text));
    let start = shown(&start);
    if let Some(separator) = named::separator_in(&start, rows.known.deck.is_some()) {
        named::read(Records::new(text, Brackets::Ignored), separator, &mut rows)?;
        return rows.into_audit(name);
    }
    match InputFormat::of(&start)? {
        InputFormat::Rows => {
            text::read(Records::new(text, Brackets::of(&start)), &mut rows)?;
            rows.into_audit(name)
        }
        _ if rows.known.deck.is_some() => Err("these are bridge deals: leave --deck out".into()),
        format => {
            if let Some(size) = rows.known.size.filter(|&size| size != 52) {
                (rows.notice)(format!(
                    "ignored the size {size}, since these are bridge deals of 52 cards"
                ));
            }
            bridge::audit(name, text, format, rows.max_rows)
        }
    }
}

fn start_of(input: &mut impl Read, len: u64) -> std::io::Result<Vec<u8>> {
    let mut start = Vec::new();
    input.take(len).read_to_end(&mut start)?;
    Ok(start)
}

/// Where a reader puts its rows.
struct Rows<'a> {
    known: Known<'a>,
    max_rows: u64,
    notice: &'a dyn Fn(String),
    held: Vec<FileRow<'static>>,
    held_values: usize,
    intake: Option<Intake>,
}

impl Rows<'_> {
    fn wants_more(&self) -> bool {
        self.intake
            .as_ref()
            .is_none_or(|intake| intake.evidence.table().rows < self.max_rows)
    }

    fn may_take_a_title(&self) -> bool {
        self.intake.is_none() && self.held.len() < titles::MAX_TITLES
    }

    /// `row` is not empty.
    fn add(&mut self, mut row: FileRow) -> Result<(), Fault> {
        if let Some(deck) = self.known.deck {
            named::name_the_numbers(&mut row, deck);
        }
        if let Some(intake) = &mut self.intake {
            return Ok(intake.add(row)?);
        }
        self.held_values += row.values.len();
        self.held.push(row.owned());
        if self.holds_enough() {
            self.intake = Some(self.survey()?);
        }
        Ok(())
    }

    fn holds_enough(&self) -> bool {
        let last_three = self
            .held
            .last_chunk::<3>()
            .map(|rows| rows.each_ref().map(|row| row.values.len()));
        let is_past_titles = last_three.is_some_and(|[one, two, three]| one == two && two == three);
        let count = self.held.len() as u64;
        let has_all_that_is_wanted = count >= self.max_rows.max(2 * titles::MAX_TITLES as u64)
            && count - titles::count_titles(&self.held, &drop) as u64 >= self.max_rows;
        has_all_that_is_wanted
            || self.held_values >= SURVEYED_VALUES && is_past_titles
            || self.held_values > 4 * MAX_SIZE
    }

    fn into_audit(mut self, name: &str) -> Result<Audit, Fault> {
        let Intake {
            checker,
            evidence,
            sample,
            warnings,
            ..
        } = self.intake.take().map_or_else(|| self.survey(), Ok)?;
        Ok(Audit {
            name: name.into(),
            evidence,
            items: checker.items,
            sample,
            warnings,
            time: None,
        })
    }

    fn survey(&mut self) -> Result<Intake, Fault> {
        Ok(Intake::new(
            std::mem::take(&mut self.held),
            self.known,
            self.max_rows,
            self.notice,
        )?)
    }
}

fn shown(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(
        |_| bytes.iter().map(|&byte| char::from(byte)).collect(),
        Into::into,
    )
}

fn lines_of<R: Read>(input: R) -> Lines<R> {
    let limits = Limits {
        line_bytes: 32 * MAX_SIZE,
        file_bytes: u64::MAX,
    };
    Lines::new(input, limits)
}
