//! The stage of a tally: each worker sums its own deals, and only the sums are merged.

use std::ops::{ControlFlow, Range};

use super::{MAX_CELLS, Tally};
use crate::cards::condition::{Program, TILE};
use crate::error::require;
use crate::rows::{Chunk, Quota, Source, Span, Width};
use crate::run::{Cost, Stage};
use crate::workspace::{Scratch, Workspace};
use crate::{Deals, Error};

/// Values that lie within a box of this many cells are counted in an array, and others by sorting.
const MAX_DENSE_CELLS: u64 = 4096;

pub(crate) struct Counting {
    /// Cut short after the last hand that is looked at, unless the deals are kept.
    deals: Deals,
    condition: Option<Program>,
    /// The averages' expressions, and then those of the frequencies.
    values: Program,
    blank: Tally,
    keeps_deals: bool,
}

#[derive(Default)]
pub(crate) struct Sums {
    /// The matches. Their cards are there only if the stage keeps them.
    pub matches: Chunk,
    /// Each average's sum and sum of squares.
    averages: Vec<(i64, u128)>,
    /// A frequency's number, its values, and their count.
    cells: Vec<(u32, [i32; 2], u32)>,
}

pub(crate) struct Counted {
    pub quota: Quota,
    pub tally: Tally,
}

impl Counting {
    pub fn new(
        deals: &Deals,
        condition: Option<Program>,
        values: Program,
        blank: Tally,
        keeps_deals: bool,
    ) -> Result<Self, Error> {
        let places = values.places_needed().max(condition.as_ref().map_or(0, Program::places_needed));
        let deals = if keeps_deals { deals.clone() } else { deals.first_places(places)? };
        Ok(Self { deals, condition, values, blank, keeps_deals })
    }

    /// The state in which a run over `span` begins.
    pub fn begin(&self, span: Span) -> Result<Counted, Error> {
        require!(
            span.count.or(span.end).is_some(),
            "count",
            "a tally needs a count or an end, such as a million"
        );
        Ok(Counted { quota: Quota::new(span, self.condition.is_some())?, tally: self.blank.clone() })
    }

    /// More than its programs take.
    pub fn table_bytes(&self) -> usize {
        self.values.bytes() + self.condition.as_ref().map_or(0, Program::bytes)
    }

    /// Moves the deals that match to the front, and returns their bytes.
    fn keep_matches(&self, deals: &mut [u8], chunk: &mut Chunk) -> usize {
        let Some(condition) = &self.condition else { return deals.len() };
        let (start, row_len, selected) =
            (chunk.covered.start, self.deals.row_len(), chunk.selected.get_or_insert_default());
        selected.clear();
        condition.select(deals, row_len, |deal| selected.push(start + deal as u64));
        for (kept, index) in selected.iter().enumerate() {
            let from = (index - start) as usize * row_len;
            deals.copy_within(from..from + row_len, kept * row_len);
        }
        selected.len() * row_len
    }

    fn sum(&self, matches: &[u8], sums: &mut Sums, workspace: Workspace) -> Result<(), Error> {
        sums.averages.clear();
        sums.cells.clear();
        let count = matches.len() / self.deals.row_len();
        if count == 0 {
            return Ok(());
        }
        let mut values = workspace.borrow(count * self.values.results())?;
        self.values.fill_columns(matches, self.deals.row_len(), &mut values);
        let mut columns = values.chunks_exact(count);
        for column in columns.by_ref().take(self.blank.averages.len()) {
            let squares = column.iter().map(|value| u128::from(u64::from(value.unsigned_abs()).pow(2)));
            sums.averages.push((column.iter().copied().map(i64::from).sum(), squares.sum()));
        }
        for (number, frequency) in (0..).zip(&self.blank.frequencies) {
            let first = columns.next().expect("each expression has a column");
            let second = if frequency.expressions.len() == 2 { columns.next() } else { None };
            count_cells(first, second, workspace, |values, count| sums.cells.push((number, values, count)))?;
        }
        Ok(())
    }
}

/// Calls `visit` with each pair of values that occurs, and its count. A missing `second` counts as 0.
fn count_cells(
    first: &[i32],
    second: Option<&[i32]>,
    workspace: Workspace,
    mut visit: impl FnMut([i32; 2], u32),
) -> Result<(), Error> {
    let pair = |deal: usize| [first[deal], second.map_or(0, |second| second[deal])];
    let [(low, rows), (second_low, columns)] = [first, second.unwrap_or(&[0])].map(|values| {
        let (low, high) =
            values.iter().fold((i32::MAX, i32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        (low, u64::from(high.abs_diff(low)) + 1)
    });
    if rows.saturating_mul(columns) > MAX_DENSE_CELLS {
        let mut pairs = workspace.borrow::<[i32; 2]>(first.len())?;
        for (deal, slot) in pairs.iter_mut().enumerate() {
            *slot = pair(deal);
        }
        pairs.sort_unstable();
        for equal in pairs.chunk_by(|one, next| one == next) {
            visit(equal[0], equal.len() as u32);
        }
        return Ok(());
    }
    let (mut counts, columns) = (workspace.borrow_zeroed::<u32>((rows * columns) as usize)?, columns as i32);
    let counts = &mut *counts;
    for [one, other] in (0..first.len()).map(pair) {
        counts[((one - low) * columns + (other - second_low)) as usize] += 1;
    }
    for (cell, &count) in (0..).zip(&*counts).filter(|&(_, &count)| count > 0) {
        visit([low + cell / columns, second_low + cell % columns], count);
    }
    Ok(())
}

impl Stage for Counting {
    type Chunk = Sums;
    type Progress = Counted;

    fn cost(&self) -> Cost {
        let cost = self.deals.cost(self.deals.row_len());
        let steps =
            self.values.steps() + self.values.results() + self.condition.as_ref().map_or(0, Program::steps);
        let deal_bytes = if self.keeps_deals { self.deals.row_len() } else { 0 };
        let held_bytes =
            deal_bytes + size_of::<u64>() + size_of::<(u32, [i32; 2], u32)>() * self.blank.frequencies.len();
        Cost { least_rows: TILE, work: cost.work + steps, held_bytes, ..cost }
    }

    fn map(&self, indexes: Range<u64>, sums: &mut Sums, workspace: Workspace) -> Result<(), Error> {
        let mut deals = workspace.borrow((indexes.end - indexes.start) as usize * self.deals.row_len())?;
        self.deals.write(indexes.start, Width::One, &mut deals, workspace)?;
        sums.matches.covered = indexes;
        let len = self.keep_matches(&mut deals, &mut sums.matches);
        if self.keeps_deals {
            deals[..len].clone_into(&mut sums.matches.packed);
        }
        self.sum(&deals[..len], sums, workspace)
    }

    fn merge(
        &self,
        Counted { quota, tally }: &mut Counted,
        sums: &mut Sums,
    ) -> Result<ControlFlow<()>, Error> {
        if self.condition.as_ref().is_some_and(Program::is_never_true) {
            quota.stretch_to_the_end(&mut sums.matches);
        }
        let found = sums.matches.batch().len();
        let flow = quota.admit_chunk(&mut sums.matches, self.deals.row_len())?;
        if sums.matches.batch().len() < found {
            // The count was reached inside this chunk, so its start is summed again.
            self.map(sums.matches.covered.clone(), sums, Scratch::default().workspace())?;
        }
        (tally.tried, tally.matched) = (quota.tried(), quota.delivered());
        for (average, &(sum, squares)) in tally.averages.iter_mut().zip(&sums.averages) {
            average.count = tally.matched;
            average.sum += i128::from(sum);
            average.sum_of_squares += squares;
        }
        for &(number, values, count) in &sums.cells {
            let frequency = &mut tally.frequencies[number as usize];
            frequency.add(&values[..frequency.expressions.len()], count.into());
        }
        require!(
            tally.cells() <= MAX_CELLS,
            "frequencies",
            "the frequencies have more than {MAX_CELLS} cells: group the values, as in x / 100"
        );
        Ok(flow)
    }

    fn finish(&self, counted: &Counted) -> Result<(), Error> {
        counted.quota.finish()
    }
}
