//! What a script prints for each deal, in `dealer`'s layouts to the byte. Other programs read them.

use std::io::{self, Write};

use super::Pbn;
use super::pbn::spell;
use crate::cards::boards::Boards;
use crate::cards::script::{Action, Piece};
use crate::cards::{Program, TILE};
use crate::rows::{Batch, Encoder};
use crate::{Deals, Error};

/// The width of a hand that stands beside others.
pub(super) const COLUMN: usize = 20;

pub(crate) struct Printer {
    pub(super) actions: Vec<Action>,
    values: Program,
    /// `None` if there is no such action, or it is suppressed.
    pbn: Option<Pbn>,
    /// The deals so far, if whole pages of them are printed at the end.
    pub(super) kept: Vec<u8>,
    pub(super) printed: u64,
}

impl Printer {
    pub fn new(
        deals: &Deals,
        boards: Boards,
        actions: Vec<Action>,
        values: Program,
        with_pbn: bool,
    ) -> Result<Self, Error> {
        let has_pbn = with_pbn && actions.iter().any(|action| matches!(action, Action::Pbn));
        let pbn = if has_pbn { Some(Pbn::new(deals, boards)?) } else { None };
        Ok(Self { actions, values, pbn, kept: Vec::new(), printed: 0 })
    }

    pub fn print(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
        if batch.packed.is_empty() {
            return Ok(());
        }
        let mut tiles = self.values.tiles(batch.packed, 52);
        for (number, (index, deal)) in batch.rows(52).enumerate() {
            if number.is_multiple_of(TILE) {
                tiles.advance();
            }
            for action in &self.actions {
                self.act(action, index, deal, |result| tiles.values(result)[number % TILE], out)?;
            }
            self.printed += 1;
        }
        if self.actions.iter().any(|action| matches!(action, Action::Pages(_))) {
            self.kept.try_reserve(batch.packed.len())?;
            self.kept.extend(batch.packed);
        }
        Ok(())
    }

    fn act(
        &self,
        action: &Action,
        index: u64,
        deal: &[u8],
        value: impl Fn(usize) -> i32,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let hands: &[[u8; 13]] = deal.as_chunks().0;
        let named_hands = |after: u8, out: &mut dyn Write| {
            for (hand, initial) in hands.iter().zip(*b"nesw") {
                let mut text = spell(hand);
                text[16] = after;
                out.write_all(&[initial, b' ']).and_then(|()| out.write_all(&text))?;
            }
            io::Result::Ok(())
        };
        match *action {
            Action::All => writeln!(out, "{:4}.", self.printed + 1).and_then(|()| side_by_side(hands, out)),
            Action::EastWest => side_by_side(&[hands[3], hands[1]], out),
            Action::Compact(None) => named_hands(b'\n', out),
            Action::Compact(Some(result)) => {
                named_hands(b'\n', out).and_then(|()| writeln!(out, "{}", value(result)))
            }
            Action::OneLine(None) => named_hands(b' ', out).and_then(|()| writeln!(out)),
            Action::OneLine(Some(result)) => {
                named_hands(b' ', out).and_then(|()| writeln!(out, "{}", value(result)))
            }
            Action::Pieces(ref pieces) => pieces.iter().try_for_each(|piece| match *piece {
                Piece::Text(ref text) => out.write_all(text),
                Piece::Value(result) => write!(out, "{}", value(result)),
            }),
            Action::Pbn => {
                let Some(pbn) = &self.pbn else { return Ok(()) };
                if self.printed == 0 {
                    out.write_all(&pbn.header(0))?;
                }
                pbn.encode(
                    &Batch { packed: deal, covered: index..index + 1, selected: None },
                    self.printed,
                    out,
                )
            }
            Action::Pages(_) | Action::Average(..) | Action::Frequency(..) => Ok(()),
        }
    }
}

/// A line for each suit, and an empty one. A suit that overflows its column pushes the others along.
pub(super) fn side_by_side(hands: &[[u8; 13]], out: &mut dyn Write) -> io::Result<()> {
    let (spelled, mut text): (Vec<_>, _) = (hands.iter().map(spell).collect(), Vec::new());
    for suit in 0..4 {
        let mut column_end = 0;
        for hand in &spelled {
            text.resize(text.len().max(column_end), b' ');
            column_end = text.len() + COLUMN;
            let ranks =
                hand[..16].split(|&letter| letter == b'.').nth(suit).filter(|ranks| !ranks.is_empty());
            text.extend(ranks.unwrap_or(b"-").iter().flat_map(|&rank| [rank, b' ']));
        }
        text.push(b'\n');
    }
    text.push(b'\n');
    out.write_all(&text)
}
