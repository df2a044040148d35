//! What a script does with its deals.

use crate::cards::Seat;

/// A number in an action is that of a result of the script's `printed`. A label is in the script's own bytes.
pub(crate) enum Action {
    All,
    EastWest,
    Pbn,
    Compact(Option<usize>),
    OneLine(Option<usize>),
    Pieces(Vec<Piece>),
    /// These three are printed at the end.
    Pages(Vec<Seat>),
    Average(Option<Vec<u8>>, usize),
    Frequency(Vec<u8>, Vec<Axis>),
}

pub(crate) enum Piece {
    Text(Vec<u8>),
    Value(usize),
}

/// Values beyond its bounds are counted at `low − 1` and `high + 1`.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub(super) value: usize,
    pub low: i32,
    pub high: i32,
}

impl Action {
    pub fn prints_deals(&self) -> bool {
        !matches!(self, Self::Average(..) | Self::Frequency(..))
    }
}
