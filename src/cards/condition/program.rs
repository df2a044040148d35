//! A compiled condition. Each step works on a tile of deals, which spreads the cost of interpreting it.

use std::ops::{Range, RangeInclusive};

use super::measure::{Measure, holding};
use crate::cards::mask_of;
use crate::{Hand, Suit};

const TILE: usize = 64;

/// A suit has 0 to 13 cards.
pub(super) const LENGTHS: usize = 14;

/// By the lengths of spades, hearts and diamonds. The hand's size settles the clubs.
pub(super) type ShapeSet = Box<[[[bool; LENGTHS]; LENGTHS]; LENGTHS]>;

/// Every way to hold `size` cards, spades first.
pub(super) fn shapes(size: usize) -> impl Iterator<Item = [usize; 4]> {
    (0..LENGTHS.pow(3)).filter_map(move |number| {
        let [spades, hearts, diamonds] = [2, 1, 0].map(|place| number / LENGTHS.pow(place) % LENGTHS);
        let clubs = size.checked_sub(spades + hearts + diamonds).filter(|&clubs| clubs < LENGTHS)?;
        Some([spades, hearts, diamonds, clubs])
    })
}

/// The steps times the cases that may go into showing a condition constant: a few milliseconds.
const MAX_PROOF_WORK: usize = 1 << 20;

type Column = [i32; TILE];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

/// The first number is a hand's. Arrays hold the numbers of earlier steps.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Constant(i32),
    Measure(usize, Measure, Option<Suit>),
    HasCard(usize, u64),
    Shape(usize, ShapeSet),
    Binary(Operator, [usize; 2]),
    Choose([usize; 3]),
}

#[derive(Debug)]
pub(in crate::cards) struct Program {
    /// Only those that the result needs, with their numbers. The last is the result.
    steps: Vec<(usize, Step)>,
    /// Each hand's places, if any step looks at it.
    hands: Vec<Option<Range<usize>>>,
}

impl Program {
    pub(super) fn new(all: Vec<Step>, result: usize, hands: &[Hand]) -> Self {
        let mut program = Self { steps: Vec::new(), hands: vec![None; hands.len()] };
        let mut needed = vec![false; all.len()];
        needed[result] = true;
        for (number, step) in all.into_iter().enumerate().rev() {
            match step {
                _ if !needed[number] => continue,
                Step::Constant(_) => {}
                Step::Measure(hand, ..) | Step::HasCard(hand, _) | Step::Shape(hand, _) => {
                    program.hands[hand] = Some(hands[hand].places());
                }
                Step::Binary(_, operands) => operands.into_iter().for_each(|operand| needed[operand] = true),
                Step::Choose(operands) => operands.into_iter().for_each(|operand| needed[operand] = true),
            }
            program.steps.push((number, step));
        }
        program.steps.reverse();
        program
    }

    pub fn bytes(&self) -> usize {
        let shapes = self.steps.iter().filter(|(_, step)| matches!(step, Step::Shape(..))).count();
        self.steps.capacity() * size_of::<(usize, Step)>() + shapes * LENGTHS.pow(3)
    }

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// The condition's truth, if it is the same for every combination of its steps' values. `values_of`
    /// bounds the steps that look at cards. `None` also if there are too many combinations to try.
    pub(super) fn constant_truth(
        &self,
        values_of: impl Fn(&Step) -> Option<RangeInclusive<i32>>,
    ) -> Option<bool> {
        // A case is a number whose digits, in mixed radix, are those values.
        let (mut cases, mut digits) = (1, Vec::new());
        for (_, step) in &self.steps {
            let digit = values_of(step).map(|values| (*values.start(), values.count(), cases));
            cases *= digit.map_or(1, |(_, radix, _)| radix);
            if cases * self.steps.len() > MAX_PROOF_WORK {
                return None;
            }
            digits.push(digit);
        }
        let (mut columns, mut truth) = (vec![[0; TILE]; self.result() + 1], None);
        for from in (0..cases).step_by(TILE) {
            for ((number, step), digit) in self.steps.iter().zip(&digits) {
                let (earlier, rest) = columns.split_at_mut(*number);
                match *digit {
                    Some((least, radix, weight)) => {
                        each(&mut rest[0], |case| least + ((from + case) / weight % radix) as i32);
                    }
                    None => step.run(&[], earlier, &mut rest[0]),
                }
            }
            let values = &columns[self.result()];
            let truth = *truth.get_or_insert(values[0] != 0);
            if values.iter().any(|&value| (value != 0) != truth) {
                return None;
            }
        }
        truth
    }

    fn result(&self) -> usize {
        self.steps.last().map_or(0, |&(number, _)| number)
    }

    /// Calls `visit` with the number of each deal in `deals` and the condition's value for it.
    pub fn evaluate(&self, deals: &[u8], row_len: usize, mut visit: impl FnMut(usize, i32)) {
        let result = self.result();
        let (mut columns, mut masks) = (vec![[0; TILE]; result + 1], vec![[0; TILE]; self.hands.len()]);
        for (tile, from) in deals.chunks(TILE * row_len).zip((0..).step_by(TILE)) {
            for (masks, places) in masks.iter_mut().zip(&self.hands) {
                let Some(places) = places else { continue };
                for (mask, deal) in masks.iter_mut().zip(tile.chunks_exact(row_len)) {
                    let hand = &deal[places.clone()];
                    // A constant length unrolls the loop for bridge.
                    *mask = <&[u8; 13]>::try_from(hand).map_or_else(|_| mask_of(hand), |hand| mask_of(hand));
                }
            }
            for (number, step) in &self.steps {
                let (earlier, rest) = columns.split_at_mut(*number);
                step.run(&masks, earlier, &mut rest[0]);
            }
            (from..)
                .zip(&columns[result][..tile.len() / row_len])
                .for_each(|(deal, &value)| visit(deal, value));
        }
    }
}

impl Step {
    fn run(&self, masks: &[[u64; TILE]], earlier: &[Column], out: &mut Column) {
        match *self {
            Self::Constant(value) => out.fill(value),
            Self::Measure(hand, measure, suit) => {
                let table = measure.table();
                let count = |mask, suit| i32::from(table[holding(mask, suit)]);
                match suit {
                    Some(suit) => each(out, |deal| count(masks[hand][deal], suit)),
                    None => each(out, |deal| {
                        Suit::ALL.into_iter().map(|suit| count(masks[hand][deal], suit)).sum()
                    }),
                }
            }
            Self::HasCard(hand, card) => each(out, |deal| (masks[hand][deal] & card != 0).into()),
            Self::Shape(hand, ref set) => {
                let lengths = Measure::Length.table();
                each(out, |deal| {
                    let length = |suit| usize::from(lengths[holding(masks[hand][deal], suit)]);
                    set[length(Suit::Spades)][length(Suit::Hearts)][length(Suit::Diamonds)].into()
                });
            }
            Self::Binary(operator, [left, right]) => operator.run(&earlier[left], &earlier[right], out),
            Self::Choose(operands) => {
                let [test, yes, no] = operands.map(|operand| &earlier[operand]);
                each(out, |deal| if test[deal] != 0 { yes[deal] } else { no[deal] });
            }
        }
    }
}

impl Operator {
    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Equal | Self::NotEqual | Self::Less | Self::AtMost | Self::Greater | Self::AtLeast
        )
    }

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
            Self::Divide => each(out, |at| if b[at] == 0 { 0 } else { a[at].wrapping_div(b[at]) }),
            Self::Remainder => each(out, |at| if b[at] == 0 { 0 } else { a[at].wrapping_rem(b[at]) }),
        }
    }
}

#[inline(always)]
fn each(out: &mut Column, value: impl Fn(usize) -> i32) {
    out.iter_mut().enumerate().for_each(|(deal, out)| *out = value(deal));
}
