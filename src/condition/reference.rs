//! A plain evaluator, to test the fast one against. It looks at one deal's cards as a player would, with no
//! tiles, columns, masks or tables.

use super::kaplan;
use super::measure::Measure;
use super::scoring::imps;
use super::step::{Function, Operator, Step};
use crate::cards::{Card, Hand, Rank, Suit, mask_of};

/// The value of every step. Each comes after its operands.
pub(super) fn evaluate(steps: &[Step], hands: &[Hand], deal: &[Card]) -> Vec<i32> {
    let cards = |hand: usize| &deal[hands[hand].places()];
    let mut values: Vec<i32> = Vec::new();
    for step in steps {
        let value = match *step {
            Step::Constant(value) => value,
            Step::Measure(hand, measure, Some(suit)) => {
                measured(measure, &ranks_in(suit, cards(hand)))
            }
            Step::Measure(hand, measure, None) => Suit::ALL
                .into_iter()
                .map(|suit| measured(measure, &ranks_in(suit, cards(hand))))
                .sum(),
            Step::HasCard(hand, card) => cards(hand).contains(&card).into(),
            Step::Shape(hand, ref set) => {
                let length = |suit| ranks_in(suit, cards(hand)).len();
                set[length(Suit::Spades)][length(Suit::Hearts)][length(Suit::Diamonds)].into()
            }
            Step::Range(hand, ref range) => {
                let codes: Vec<_> = cards(hand).iter().map(|card| card.code()).collect();
                range.holds(mask_of(&codes)).into()
            }
            Step::Unary(Function::Score(contract), [tricks]) => contract.score(values[tricks]),
            Step::Unary(Function::Imps, [points]) => imps(values[points]),
            Step::Unary(Function::Clamp(low, high), [value]) => values[value].clamp(low, high),
            Step::Binary(operator, [left, right]) => {
                combined(operator, values[left], values[right])
            }
            Step::Choose([test, yes, no]) => values[if values[test] != 0 { yes } else { no }],
        };
        values.push(value);
    }
    values
}

fn ranks_in(suit: Suit, hand: &[Card]) -> Vec<Rank> {
    hand.iter()
        .filter(|card| card.suit() == Some(suit))
        .filter_map(|card| card.rank())
        .collect()
}

fn measured(measure: Measure, ranks: &[Rank]) -> i32 {
    let holding = ranks.iter().map(|&rank| 1 << rank as usize).sum();
    match measure {
        Measure::Length => ranks.len() as i32,
        Measure::Losers => {
            let needed = [Rank::Ace, Rank::King, Rank::Queen]
                .into_iter()
                .take(ranks.len());
            needed.filter(|honour| !ranks.contains(honour)).count() as i32
        }
        Measure::Points(weights) => ranks
            .iter()
            .map(|&rank| weights[Rank::Ace as usize - rank as usize])
            .sum(),
        Measure::Quality => kaplan::quality(holding),
        Measure::SuitValue => kaplan::suit_value(holding),
    }
}

/// Exact in 64 bits, and then cut to 32.
fn combined(operator: Operator, left: i32, right: i32) -> i32 {
    let left = i64::from(left);
    let right = i64::from(right);
    let exact: i64 = match operator {
        Operator::Or => (left != 0 || right != 0).into(),
        Operator::And => (left != 0 && right != 0).into(),
        Operator::Equal => (left == right).into(),
        Operator::NotEqual => (left != right).into(),
        Operator::Less => (left < right).into(),
        Operator::AtMost => (left <= right).into(),
        Operator::Greater => (left > right).into(),
        Operator::AtLeast => (left >= right).into(),
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => left.checked_div(right).unwrap_or(0),
        Operator::Remainder => left.checked_rem(right).unwrap_or(0),
    };
    exact as i32
}
