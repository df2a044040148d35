//! What validating a request takes, as far as that is known beforehand. A server plans by it.

use super::plain::{Request, Subject};

/// Laying out a deal touches each card a few times.
const CARD_WORK: usize = 16;

/// Even a short expression may need tables of all holdings, and a proof that it isn't constant.
const COMPILER_WORK: usize = 1 << 18;
const TEXT_BYTE_WORK: usize = 256;

impl Request {
    /// Roughly how many values are touched.
    pub(crate) fn validation_work(&self) -> usize {
        let (deals, tallied_bytes) = match &self.subject {
            Subject::Permutations(spec) => return spec.table_bytes(),
            Subject::Deals(spec) => (spec, 0),
            Subject::Tally(spec) => {
                let texts = spec
                    .averages
                    .iter()
                    .chain(spec.frequencies.iter().flatten());
                (&spec.deals, texts.map(String::len).sum())
            }
        };
        let cards = deals.most_cards();
        // Each `count` takes a dozen bytes, and may look at every card.
        let compiling = match tallied_bytes + deals.condition.as_ref().map_or(0, String::len) {
            0 => 0,
            bytes => COMPILER_WORK + TEXT_BYTE_WORK.max(cards).saturating_mul(bytes),
        };
        let pairing = match deals.ranges.iter().map(|(_, text)| text.len()).sum() {
            0 => 0,
            bytes => COMPILER_WORK + TEXT_BYTE_WORK * bytes,
        };
        let name_bytes: usize = deals.deck.iter().map(|(name, _)| name.len()).sum();
        (CARD_WORK * (cards + name_bytes) + pairing).saturating_add(compiling)
    }

    /// More than the tables of permutations take. Those of cards are small, and are measured once built.
    pub(crate) fn table_bytes(&self) -> usize {
        match &self.subject {
            Subject::Permutations(spec) => spec.table_bytes(),
            Subject::Deals(_) | Subject::Tally(_) => 0,
        }
    }
}
