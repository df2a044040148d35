//! What expressions are compiled to: a graph of steps, each of which gives one number for a deal.

use super::measure::Measure;
use super::scoring::Contract;
use crate::cards::{HoleRange, Suit};

/// A suit has 0 to 13 cards.
pub(super) const LENGTHS: usize = 14;

/// By the lengths of spades, hearts and diamonds. The hand's size settles the clubs.
pub(super) type ShapeSet = Box<[[[bool; LENGTHS]; LENGTHS]; LENGTHS]>;

/// Every way to hold `size` cards, spades first.
pub(super) fn shapes(size: usize) -> impl Iterator<Item = [usize; 4]> {
    (0..LENGTHS.pow(3)).filter_map(move |number| {
        let [spades, hearts, diamonds] =
            [2, 1, 0].map(|place| number / LENGTHS.pow(place) % LENGTHS);
        let clubs = size
            .checked_sub(spades + hearts + diamonds)
            .filter(|&clubs| clubs < LENGTHS)?;
        Some([spades, hearts, diamonds, clubs])
    })
}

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Function {
    Score(Contract),
    Imps,
    Clamp(i32, i32),
}

/// The first number is a hand's. Arrays hold the numbers of earlier steps.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Constant(i32),
    Measure(usize, Measure, Option<Suit>),
    HasCard(usize, u64),
    Shape(usize, ShapeSet),
    Range(usize, Box<HoleRange>),
    Unary(Function, [usize; 1]),
    Binary(Operator, [usize; 2]),
    Choose([usize; 3]),
}

impl Step {
    pub fn hand(&self) -> Option<usize> {
        match *self {
            Self::Measure(hand, ..)
            | Self::HasCard(hand, _)
            | Self::Shape(hand, _)
            | Self::Range(hand, _) => Some(hand),
            _ => None,
        }
    }

    pub fn operands(&mut self) -> &mut [usize] {
        match self {
            Self::Unary(_, operands) => operands,
            Self::Binary(_, operands) => operands,
            Self::Choose(operands) => operands,
            _ => &mut [],
        }
    }
}

impl Operator {
    pub fn compares(self) -> bool {
        matches!(
            self,
            Self::Equal
                | Self::NotEqual
                | Self::Less
                | Self::AtMost
                | Self::Greater
                | Self::AtLeast
        )
    }
}
