//! What a script prints for each deal, in `dealer`'s layouts to the byte. Other programs read them.

use std::io::{self, Write};

use yates_core::script::{Action, Piece, ScriptActions};
use yates_core::{Batch, Row};

use crate::pbn_writer::{PbnWriter, dotted};

/// The deals whose values are found together. A script may print thousands of values for each.
const DEALS_AT_ONCE: usize = 64;

/// The width of a hand that stands beside others.
pub(super) const COLUMN: usize = 20;

pub(super) struct Printer<'a> {
    actions: &'a [Action],
    script: &'a ScriptActions,
    pbn: PbnWriter,
    /// The deals so far, if whole pages of them are printed at the end.
    kept: Vec<u8>,
    printed: u64,
}

impl<'a> Printer<'a> {
    pub fn new(actions: &'a [Action], script: &'a ScriptActions, pbn: PbnWriter) -> Self {
        Self {
            actions,
            script,
            pbn,
            kept: Vec::new(),
            printed: 0,
        }
    }

    pub fn kept_deals(&self) -> &[u8] {
        &self.kept
    }

    pub fn print(&mut self, batch: &Batch, out: &mut dyn Write) -> io::Result<()> {
        let mut rows = batch.rows();
        for deals in batch.bytes().as_chunks().0.chunks(DEALS_AT_ONCE) {
            let values = self.script.values_of(deals);
            for (number, deal) in rows.by_ref().take(deals.len()).enumerate() {
                let own_values = &values[number * (values.len() / deals.len())..];
                for action in self.actions {
                    self.act(action, deal, own_values, out)?;
                }
                self.printed += 1;
            }
        }
        let prints_pages = |action| matches!(action, &Action::Pages(_));
        if self.actions.iter().any(prints_pages) {
            self.kept.try_reserve(batch.bytes().len())?;
            self.kept.extend(batch.bytes());
        }
        Ok(())
    }

    fn act(
        &self,
        action: &Action,
        deal: Row,
        values: &[i32],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let hands: &[[u8; 13]] = deal.bytes.as_chunks().0;
        match *action {
            Action::All => {
                writeln!(out, "{:4}.", self.printed + 1)?;
                side_by_side(hands, out)
            }
            Action::EastWest => side_by_side(&[hands[3], hands[1]], out),
            Action::Compact(result) => {
                with_initials(hands, b'\n', out)?;
                result.map_or(Ok(()), |result| writeln!(out, "{}", values[result]))
            }
            Action::OneLine(result) => {
                with_initials(hands, b' ', out)?;
                if let Some(result) = result {
                    write!(out, "{}", values[result])?;
                }
                writeln!(out)
            }
            Action::Pieces(ref pieces) => pieces.iter().try_for_each(|piece| match *piece {
                Piece::Text(ref text) => out.write_all(text),
                Piece::Value(result) => write!(out, "{}", values[result]),
            }),
            Action::Pbn => {
                if self.printed == 0 {
                    out.write_all(self.pbn.header().as_bytes())?;
                }
                let mut game = Vec::new();
                self.pbn.spell_game(deal, self.printed, &mut game);
                out.write_all(&game)
            }
            Action::Pages(_) | Action::Average(..) | Action::Frequency(..) => Ok(()),
        }
    }
}

/// Such as `n AKQT3.J6.KJ42.95`, with the byte `after` each hand.
fn with_initials(hands: &[[u8; 13]], after: u8, out: &mut dyn Write) -> io::Result<()> {
    for (hand, initial) in hands.iter().zip(*b"nesw") {
        let mut text = dotted(hand);
        text[16] = after;
        out.write_all(&[initial, b' '])?;
        out.write_all(&text)?;
    }
    Ok(())
}

/// A line for each suit, and an empty one. A suit that overflows its column pushes the others along.
pub(super) fn side_by_side(hands: &[[u8; 13]], out: &mut dyn Write) -> io::Result<()> {
    let spelled: Vec<_> = hands.iter().map(dotted).collect();
    let mut text = Vec::new();
    for suit in 0..4 {
        let mut column_end = 0;
        for hand in &spelled {
            text.resize(text.len().max(column_end), b' ');
            column_end = text.len() + COLUMN;
            let ranks = hand[..16]
                .split(|&letter| letter == b'.')
                .nth(suit)
                .filter(|ranks| !ranks.is_empty());
            text.extend(ranks.unwrap_or(b"-").iter().flat_map(|&rank| [rank, b' ']));
        }
        text.push(b'\n');
    }
    text.push(b'\n');
    out.write_all(&text)
}
