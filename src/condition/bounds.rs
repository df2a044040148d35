//! What a hand can hold, given the cards that are fixed. It shows when a condition is constant.

use std::ops::RangeInclusive;

use super::measure::{Measure, holding};
use super::program::Program;
use super::step::{Step, shapes};
use crate::cards::{Dealing, Suit, mask_of};

/// A warning, if the condition can be shown to be the same for all of these deals.
pub(super) fn constancy(condition: &mut Program, deals: &Dealing) -> Option<String> {
    let is_true = condition.prove_constant(|step| values_of(step, deals))?;
    let which = if is_true {
        "every deal, so it leaves none out"
    } else {
        "no deal"
    };
    Some(format!("the condition is true of {which}"))
}

/// A range that holds every value of `step`, if the step looks at cards.
pub(super) fn values_of(step: &Step, deals: &Dealing) -> Option<RangeInclusive<i32>> {
    Some(match *step {
        Step::Measure(hand, measure, suit) => measure_of(deals, hand, measure, suit),
        Step::HasCard(hand, card) => {
            let (given, open) = deals.given_and_open(hand);
            let is_given = mask_of(given) & card != 0;
            let can_be_dealt = open > 0 && mask_of(deals.remaining()) & card != 0;
            i32::from(is_given)..=i32::from(is_given || can_be_dealt)
        }
        Step::Shape(hand, ref set) => {
            let limits = [3, 2, 1, 0]
                .map(|suit| measure_of(deals, hand, Measure::Length, Some(Suit::ALL[suit])));
            let mut some = false;
            let mut all = true;
            for shape @ [spades, hearts, diamonds, _] in shapes(deals.hands()[hand].places().len())
            {
                if limits
                    .iter()
                    .zip(shape)
                    .all(|(limit, length)| limit.contains(&(length as i32)))
                {
                    some |= set[spades][hearts][diamonds];
                    all &= set[spades][hearts][diamonds];
                }
            }
            i32::from(all)..=i32::from(some)
        }
        Step::Range(..) => 0..=1,
        Step::Constant(_) | Step::Unary(..) | Step::Binary(..) | Step::Choose(_) => return None,
    })
}

fn measure_of(
    deals: &Dealing,
    hand: usize,
    measure: Measure,
    suit: Option<Suit>,
) -> RangeInclusive<i32> {
    let value = |codes: &[u8]| -> i32 {
        let counted = Suit::ALL
            .into_iter()
            .filter(|&each| suit.is_none_or(|suit| suit == each));
        counted
            .map(|suit| measure.of(holding(mask_of(codes), suit)))
            .sum()
    };
    let (given, open) = deals.given_and_open(hand);
    let most_in_a_suit = match measure {
        Measure::Losers => Some(3),
        Measure::Quality | Measure::SuitValue => Some(2000),
        Measure::Length | Measure::Points(_) => None,
    };
    if let Some(most) = most_in_a_suit.filter(|_| open > 0) {
        return 0..=if suit.is_some() { most } else { 4 * most };
    }
    // Every other measure is a sum over the cards.
    let mut worths: Vec<_> = deals
        .remaining()
        .iter()
        .map(|&code| value(&[code]))
        .collect();
    worths.sort_unstable();
    let [least, most] =
        [&worths[..open], &worths[worths.len() - open..]].map(|cards| cards.iter().sum::<i32>());
    value(given) + least..=value(given) + most
}
