//! A compiled condition. Each step works on a tile of deals, which spreads the cost of interpreting it.

use std::ops::Range;

use super::measure::{Measure, holding};
use crate::cards::mask_of;
use crate::{Hand, Suit};

const TILE: usize = 64;

/// A suit has 0 to 13 cards.
pub(super) const LENGTHS: usize = 14;

/// By the lengths of spades, hearts and diamonds. The hand's size settles the clubs.
pub(super) type ShapeSet = Box<[[[bool; LENGTHS]; LENGTHS]; LENGTHS]>;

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
    /// The conditions that a later one replaced.
    pub overridden: usize,
}

impl Program {
    pub(super) fn new(all: Vec<Step>, result: usize, hands: &[Hand], overridden: usize) -> Self {
        let mut program = Self { steps: Vec::new(), hands: vec![None; hands.len()], overridden };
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

    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// Calls `visit` with the number of each deal in `deals` and the condition's value for it.
    pub fn evaluate(&self, deals: &[u8], row_len: usize, mut visit: impl FnMut(usize, i32)) {
        let result = self.steps.last().map_or(0, |&(number, _)| number);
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
