//! The check of a request's ranges.

use super::game::{Hand, find_hand};
use super::range::HoleRange;
use super::ranged::RangedHand;
use super::setup::Setup;
use crate::text::excerpt;
use crate::warnings::Warnings;
use crate::{Error, require};

const MAX_TEXT_BYTES: usize = 64 << 10;

/// More would bury the first.
const MAX_WARNINGS: usize = 10;

/// From each hand's name and range to its pairs, in the order of the hands.
pub(super) fn ranged_hands(
    ranges: &[(String, String)],
    setup: &Setup,
    warnings: &mut Warnings,
) -> Result<Vec<RangedHand>, Error> {
    require!(
        ranges.is_empty() || setup.deck.is_plain(),
        "ranges",
        "ranges need a deck of standard cards, with no doubled cards and no jokers"
    );
    let len: usize = ranges.iter().map(|(_, text)| text.len()).sum();
    require!(
        len <= MAX_TEXT_BYTES,
        "ranges",
        "the ranges are {len} bytes long, but may be at most {MAX_TEXT_BYTES}"
    );
    let mut ranged_hands: Vec<RangedHand> = Vec::new();
    let mut doubts = Vec::new();
    for (name, text) in ranges {
        let number =
            find_hand(&setup.hands, name).map_err(|message| Error::invalid("ranges", message))?;
        let hand = &setup.hands[number];
        let ranged_hand = ranged_hand(hand, text, setup, &mut doubts)?;
        require!(
            ranged_hands
                .iter()
                .all(|other| other.place != ranged_hand.place),
            "ranges",
            "{} has two ranges: join them with a comma",
            hand.name()
        );
        ranged_hands.push(ranged_hand);
    }
    doubts.dedup();
    for doubt in doubts.into_iter().take(MAX_WARNINGS) {
        warnings.mistake_in("ranges", doubt)?;
    }
    ranged_hands.sort_by_key(|hand| hand.place);
    Ok(ranged_hands)
}

fn ranged_hand(
    hand: &Hand,
    text: &str,
    setup: &Setup,
    doubts: &mut Vec<String>,
) -> Result<RangedHand, Error> {
    let name = hand.name();
    let size = hand.places().len();
    require!(
        size == 2,
        "ranges",
        "a range is for a hand of 2 cards, but {name} holds {size}"
    );
    require!(
        setup.given[hand.places()].iter().all(Option::is_none),
        "ranges",
        "{name} has both given cards and a range: keep one of them"
    );
    let located = |remark: String| format!("the range of {name}: {remark}");
    let (range, own_doubts) =
        HoleRange::parse(text).map_err(|cause| Error::invalid("ranges", located(cause)))?;
    doubts.extend(own_doubts.into_iter().map(located));
    RangedHand::new(hand.places().start, &range, &setup.remaining).ok_or_else(|| {
        let cause = format!(
            "{} has no pair left, since each has a card that is given, dead or not in the deck",
            excerpt(text)
        );
        Error::invalid("ranges", located(cause))
    })
}
