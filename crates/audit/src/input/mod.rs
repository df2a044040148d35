//! Reading other people's rows. `docs/audit.md` has the formats.

mod bridge;
mod columns;
mod items;
mod lists;
mod misfits;
mod npy;
mod row;
mod rows;
mod table;
mod titles;

use std::io::Read;

use yates_bridge::reading::{Format, other_format};
use yates_core::Error;
use yates_input::{Limits, decoded, packed, read_start, refusal};

pub use self::columns::ColumnPicks;
use self::row::Vocabulary;
use super::MAX_SIZE;
use super::outcome::Audit;

type Fault = Box<dyn std::error::Error>;

/// A line has room for the longest row in numpy's default text format, which has 25 characters for a value.
const LIMITS: Limits = Limits {
    line_bytes: 32 * MAX_SIZE,
    file_bytes: u64::MAX,
};

/// What the user has said of a file.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    /// What to call it.
    pub name: &'a str,
    /// The number of items.
    pub size: Option<usize>,
    /// The named cards that were shuffled, with their copies.
    pub deck: Option<&'a [(String, u32)]>,
    /// Those that hold the items.
    pub columns: Option<&'a ColumnPicks>,
    /// Later rows aren't read.
    pub max_rows: usize,
    /// Is told of each line that is skipped.
    pub inform: fn(String),
}

/// Audits the rows in `input`, in any format that it knows.
pub fn audit_file(input: impl Read, layout: Layout) -> Result<Audit, Error> {
    read(decoded(input), layout).map_err(|cause| match cause.downcast() {
        Ok(ours) => *ours,
        Err(cause) => refusal!("{}: {cause}", layout.name),
    })
}

fn read(mut input: impl Read, layout: Layout) -> Result<Audit, Fault> {
    let start = read_start(&mut input, Format::START_BYTES)?;
    let input = start.chain(input);
    let words = Vocabulary::new(layout.deck);
    if start.starts_with(npy::MAGIC) {
        return rows::audit(npy::rows(input, words)?, layout);
    }
    packed::refuse("input", layout.name, &start, "yates audit --input -")?;
    let start = String::from_utf8_lossy(&start);
    if let Some(format) = Format::of(&start) {
        return bridge::audit(input, format, layout);
    } else if let Some((format, cure)) = other_format(&start) {
        Err(format!("it is {format}: {cure}"))?;
    }
    match lists::layout_of(&start)? {
        Some(lists) => rows::audit(lists::rows(lists, input, words), layout),
        None => rows::audit(table::rows(&start, input, words), layout),
    }
}
