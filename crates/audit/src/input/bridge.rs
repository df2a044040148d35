//! Bridge deals. Their formats say what a row is.

use std::io::Read;

use yates_bridge::reading::{Format, deals};
use yates_core::Card;
use yates_input::Lines;

use super::{Fault, LIMITS, Layout};
use crate::draws::Draws;
use crate::duplicates::Duplicates;
use crate::item::Item;
use crate::outcome::{Audit, Evidence};

pub(super) fn audit(input: impl Read, format: Format, layout: Layout) -> Result<Audit, Fault> {
    if layout.deck.is_some() || layout.columns.is_some() {
        Err("these are bridge deals: leave --deck and --columns out")?;
    }
    let cards = Vec::from_iter((0..52).filter_map(Card::from_code).map(Item::Card));
    let mut evidence = Evidence::Draws(Draws::new(52, &[13; 4]));
    let mut duplicates = Duplicates::of_boards();
    let (mut first, mut last) = (None, None);
    deals(Lines::new(input, LIMITS), format, |line, board, row| {
        first.get_or_insert(row);
        let deal = board.map(|board| (board.to_owned(), row));
        // Scoring programs write a board once for each table that played it.
        if deal.is_none() || deal != last {
            evidence.add(&row.map(u32::from));
            board.inspect(|board| duplicates.add(("line", line), board, row));
        }
        last = deal;
        evidence.table().rows < layout.max_rows as u64
    })?;
    duplicates.require_no_cause_of_failure(&evidence)?;
    let sample = first
        .ok_or("there are no deals")?
        .map(|code| cards[usize::from(code)].clone());
    Ok(Audit::of_file(layout.name, evidence, cards, sample.into()))
}
