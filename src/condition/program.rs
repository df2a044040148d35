//! Compiled expressions. Each step works on a tile of deals, which spreads the cost of interpreting it.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::measure::{ByHolding, Measure, SUIT_LENGTHS, holding};
use super::scoring::imps;
use super::step::{Function, Operator, Step};
use crate::cards::{Hand, Suit, mask_of};

/// The deals that are evaluated together.
pub(crate) const TILE: usize = 64;

/// The steps times the cases that may go into showing a condition constant: a few milliseconds.
const MAX_PROOF_WORK: usize = 1 << 20;

type Column = [i32; TILE];

#[derive(Debug)]
pub(crate) struct Program {
    /// Only those that the results need, each with the column that it writes. Their operands are columns too.
    steps: Vec<(Step, usize)>,
    /// A column is used again once its value is dead, so that a long program stays in the cache.
    columns: usize,
    /// The column of each result.
    results: Vec<usize>,
    /// Whether the first result has been shown to be 0 for every deal.
    is_never_true: bool,
    tables: HashMap<Measure, ByHolding, rustc_hash::FxBuildHasher>,
    /// Each hand's places, if any step looks at it.
    hands: Vec<Option<Range<usize>>>,
}

impl Program {
    /// `results` are numbers of steps in `all`.
    pub(super) fn new(all: &[Step], results: &[usize], hands: &[Hand]) -> Self {
        let mut needed: Vec<Option<Step>> = vec![None; all.len()];
        // A result counts as a use that never comes, so it keeps its column.
        let mut uses_left = vec![0usize; all.len()];
        let mut pending = results.to_vec();
        while let Some(number) = pending.pop() {
            uses_left[number] += 1;
            if needed[number].is_none() {
                pending.extend(&*needed[number].insert(all[number].clone()).operands());
            }
        }
        let mut program = Self {
            steps: Vec::new(),
            columns: 0,
            results: Vec::new(),
            is_never_true: false,
            tables: HashMap::default(),
            hands: vec![None; hands.len()],
        };
        let mut column_of = vec![0; all.len()];
        let mut free_columns = Vec::new();
        for (number, step) in needed.into_iter().enumerate() {
            let Some(mut step) = step else { continue };
            // It is chosen before the operands' are freed, so that no step writes what it reads.
            column_of[number] = free_columns.pop().unwrap_or(program.columns);
            program.columns = program.columns.max(column_of[number] + 1);
            for operand in step.operands() {
                uses_left[*operand] -= 1;
                if uses_left[*operand] == 0 {
                    free_columns.push(column_of[*operand]);
                }
                *operand = column_of[*operand];
            }
            if let Some(hand) = step.hand() {
                program.hands[hand] = Some(hands[hand].places());
            }
            if let Step::Measure(_, measure, _) = step {
                program
                    .tables
                    .entry(measure)
                    .or_insert_with(|| measure.table());
            }
            program.steps.push((step, column_of[number]));
        }
        program.results = results.iter().map(|&result| column_of[result]).collect();
        program
    }

    #[cfg(feature = "server")]
    pub fn bytes(&self) -> usize {
        let has_set =
            |(step, _): &&(Step, usize)| matches!(step, Step::Shape(..) | Step::Range(..));
        let sets = self.steps.iter().filter(has_set).count();
        let tables: usize = self.tables.values().map(ByHolding::bytes).sum();
        self.steps.capacity() * size_of::<(Step, usize)>()
            + sets * super::step::LENGTHS.pow(3)
            + tables
    }

    pub fn is_never_true(&self) -> bool {
        self.is_never_true
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    pub fn results(&self) -> usize {
        self.results.len()
    }

    /// How many of a deal's first places it looks at.
    pub fn places_needed(&self) -> usize {
        self.hands
            .iter()
            .flatten()
            .map(|places| places.end)
            .max()
            .unwrap_or(0)
    }

    /// The condition's truth, if it is the same for every combination of its steps' values. `values_of`
    /// bounds the steps that look at cards. `None` also if there are too many combinations to try.
    ///
    /// A search skips every deal for what is shown here, so the bounds must hold.
    pub(super) fn prove_constant(
        &mut self,
        values_of: impl Fn(&Step) -> Option<RangeInclusive<i32>>,
    ) -> Option<bool> {
        // A case is a number whose digits, in mixed radix, are those values.
        let mut cases = 1;
        let mut digits = Vec::new();
        for (step, _) in &self.steps {
            let digit = values_of(step).map(|values| (*values.start(), values.count(), cases));
            cases = digit.map_or(1, |(_, radix, _)| radix).saturating_mul(cases);
            if cases.saturating_mul(self.steps.len()) > MAX_PROOF_WORK {
                return None;
            }
            digits.push(digit);
        }
        let mut columns = vec![[0; TILE]; self.columns];
        let mut truth = None;
        for from in (0..cases).step_by(TILE) {
            for ((step, column), digit) in self.steps.iter().zip(&digits) {
                match *digit {
                    Some((least, radix, weight)) => {
                        each(&mut columns[*column], |case| {
                            least + ((from + case) / weight % radix) as i32
                        });
                    }
                    None => self.run(step, &[], &mut columns, *column),
                }
            }
            let values = &columns[self.results[0]];
            let truth = *truth.get_or_insert(values[0] != 0);
            if values.iter().any(|&value| (value != 0) != truth) {
                return None;
            }
        }
        self.is_never_true = truth == Some(false);
        truth
    }

    /// Calls `visit` with the number of each deal for which the first result is true.
    pub fn select(&self, deals: &[u8], row_len: usize, mut visit: impl FnMut(usize)) {
        let mut tiles = self.tiles(deals, row_len);
        while let Some(from) = tiles.advance() {
            let values = tiles.values(0);
            // As bits, since a branch on each value would often be mispredicted.
            let mut bits = values
                .iter()
                .rfold(0u64, |bits, &value| bits << 1 | u64::from(value != 0));
            while bits != 0 {
                visit(from + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        }
    }

    /// Fills `out` with the first result for every deal, then the second, and so on.
    pub fn fill_columns(&self, deals: &[u8], row_len: usize, out: &mut [i32]) {
        let count = deals.len() / row_len;
        let mut tiles = self.tiles(deals, row_len);
        while let Some(from) = tiles.advance() {
            for result in 0..self.results.len() {
                let values = tiles.values(result);
                out[result * count + from..][..values.len()].copy_from_slice(values);
            }
        }
    }

    pub fn tiles<'a>(&'a self, deals: &'a [u8], row_len: usize) -> Tiles<'a> {
        let columns = vec![[0; TILE]; self.columns];
        let masks = vec![[0; TILE]; self.hands.len()];
        Tiles {
            program: self,
            deals,
            row_len,
            current: 0..0,
            columns,
            masks,
        }
    }

    fn run(&self, step: &Step, masks: &[[u64; TILE]], columns: &mut [Column], column: usize) {
        let (before, rest) = columns.split_at_mut(column);
        let (out, after) = rest.split_first_mut().expect("each step has a column");
        let operand = |other: usize| {
            before
                .get(other)
                .unwrap_or_else(|| &after[other - column - 1])
        };
        let masks = step.hand().map_or(&[0; TILE], |hand| &masks[hand]);
        match *step {
            Step::Constant(value) => out.fill(value),
            Step::Measure(_, measure, suit) => {
                let table = &self.tables[&measure];
                match suit {
                    Some(suit) => each(out, |deal| table.of(masks[deal], suit)),
                    None => each(out, |deal| {
                        Suit::ALL
                            .into_iter()
                            .map(|suit| table.of(masks[deal], suit))
                            .sum()
                    }),
                }
            }
            Step::HasCard(_, card) => each(out, |deal| (masks[deal] & card != 0).into()),
            Step::Shape(_, ref set) => {
                let lengths = &*SUIT_LENGTHS;
                each(out, |deal| {
                    let length = |suit| usize::from(lengths[holding(masks[deal], suit)]);
                    set[length(Suit::Spades)][length(Suit::Hearts)][length(Suit::Diamonds)].into()
                });
            }
            Step::Range(_, ref range) => each(out, |deal| range.holds(masks[deal]).into()),
            Step::Unary(function, [argument]) => {
                let values = operand(argument);
                match function {
                    Function::Score(contract) => each(out, |deal| contract.score(values[deal])),
                    Function::Imps => each(out, |deal| imps(values[deal])),
                    Function::Clamp(low, high) => each(out, |deal| values[deal].max(low).min(high)),
                }
            }
            Step::Binary(operator, [left, right]) => {
                operator.run(operand(left), operand(right), out)
            }
            Step::Choose(operands) => {
                let [test, yes, no] = operands.map(operand);
                each(
                    out,
                    |deal| if test[deal] != 0 { yes[deal] } else { no[deal] },
                );
            }
        }
    }
}

/// A program's way through some deals, in memory that doesn't grow with them.
pub(crate) struct Tiles<'a> {
    program: &'a Program,
    deals: &'a [u8],
    row_len: usize,
    /// The numbers of the deals whose values are in the columns.
    current: Range<usize>,
    columns: Vec<Column>,
    masks: Vec<[u64; TILE]>,
}

impl Tiles<'_> {
    /// Evaluates the next tile, and returns the number of its first deal.
    pub fn advance(&mut self) -> Option<usize> {
        let from = self.current.end;
        let tile = self.deals[from * self.row_len..]
            .chunks(TILE * self.row_len)
            .next()?;
        self.current = from..from + tile.len() / self.row_len;
        for (masks, places) in self.masks.iter_mut().zip(&self.program.hands) {
            let Some(places) = places else { continue };
            for (mask, deal) in masks.iter_mut().zip(tile.chunks_exact(self.row_len)) {
                let hand = &deal[places.clone()];
                // A constant length unrolls the loop for bridge.
                *mask = match <&[u8; 13]>::try_from(hand) {
                    Ok(thirteen) => mask_of(thirteen),
                    Err(_) => mask_of(hand),
                };
            }
        }
        for (step, column) in &self.program.steps {
            self.program
                .run(step, &self.masks, &mut self.columns, *column);
        }
        Some(from)
    }

    /// A result's value for each deal of the tile.
    pub fn values(&self, result: usize) -> &[i32] {
        &self.columns[self.program.results[result]][..self.current.len()]
    }
}

impl Operator {
    fn run(self, a: &Column, b: &Column, out: &mut Column) {
        match self {
            Self::Or => each(out, |at| (a[at] | b[at] != 0).into()),
            Self::And => each(out, |at| ((a[at] != 0) & (b[at] != 0)).into()),
            Self::Equal => each(out, |at| (a[at] == b[at]).into()),
            Self::NotEqual => each(out, |at| (a[at] != b[at]).into()),
            Self::Less => each(out, |at| (a[at] < b[at]).into()),
            Self::AtMost => each(out, |at| (a[at] <= b[at]).into()),
            Self::Greater => each(out, |at| (a[at] > b[at]).into()),
            Self::AtLeast => each(out, |at| (a[at] >= b[at]).into()),
            Self::Add => each(out, |at| a[at].wrapping_add(b[at])),
            Self::Subtract => each(out, |at| a[at].wrapping_sub(b[at])),
            Self::Multiply => each(out, |at| a[at].wrapping_mul(b[at])),
            Self::Divide => each(out, |at| {
                if b[at] == 0 {
                    0
                } else {
                    a[at].wrapping_div(b[at])
                }
            }),
            Self::Remainder => each(out, |at| {
                if b[at] == 0 {
                    0
                } else {
                    a[at].wrapping_rem(b[at])
                }
            }),
        }
    }
}

#[inline(always)]
fn each(out: &mut Column, value: impl Fn(usize) -> i32) {
    for (deal, out) in out.iter_mut().enumerate() {
        *out = value(deal);
    }
}
