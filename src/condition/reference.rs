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
            Step::HasCard(hand, mask) => cards(hand)
                .iter()
                .any(|card| mask_of(&[card.code()]) == mask)
                .into(),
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

mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Deals;
    use crate::condition::compile::Compiler;
    use crate::condition::syntax::Parser;

    /// Two whole tiles and a part of one.
    const DEALS: usize = 150;

    fn expressions() -> impl Strategy<Value = String> {
        let hands = || select(&["big", "small", "pair"][..]);
        let measures = || select(&["hcp", "losers", "controls", "top4", "c13", "tens"][..]);
        let suits = || select(&["spades", "hearts", "diamonds", "clubs"][..]);
        let leaves = prop_oneof![
            select(&["0", "1", "3", "10", "65536", "2147483647"][..]).prop_map(String::from),
            (measures(), hands()).prop_map(|(name, hand)| format!("{name}({hand})")),
            (measures(), hands(), suits())
                .prop_map(|(name, hand, suit)| format!("{name}({hand}, {suit})")),
            (suits(), hands()).prop_map(|(suit, hand)| format!("{suit}({hand})")),
            (hands(), suits()).prop_map(|(hand, suit)| format!("quality({hand}, {suit})")),
            hands().prop_map(|hand| format!("cccc({hand})")),
            (hands(), "[2-9TJQKA][SHDC]")
                .prop_map(|(hand, card)| format!("hascard({hand}, {card})")),
            (hands(), "(any )?[0-5]x[0-5x]x")
                .prop_map(|(hand, shape)| format!("shape({hand}, {shape})")),
            Just("range(pair, \"22+, A2+, K9s+\")".to_owned()),
        ];
        leaves.prop_recursive(5, 40, 3, |inner| {
            let operators = select(Vec::from_iter("|| && == != < <= > >= + - * / %".split(' ')));
            let openings = select(&["-(", "!(", "imps(", "score(vul, x4S, "][..]);
            prop_oneof![
                4 => (inner.clone(), operators, inner.clone()).prop_map(|(a, sign, b)| format!("({a} {sign} {b})")),
                1 => (openings, inner.clone()).prop_map(|(opening, a)| format!("{opening}{a})")),
                1 => [inner.clone(), inner.clone(), inner].prop_map(|[a, b, c]| format!("({a} ? {b} : {c})")),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn programs_give_the_values_of_the_reference(texts in prop::collection::vec(expressions(), 1..4), seed: u64) {
            let request = Deals::builder("deck").hand("small", 5).hand("big", 13).hand("pair", 2);
            let deals = request.seed(seed).build().unwrap();
            let mut compiler = Compiler::new(deals.hands());
            let mut results = Vec::new();
            for text in &texts {
                let expression = Parser::new(text).and_then(|mut parser| parser.whole_expression());
                let step = expression.and_then(|expression| compiler.expression(&expression));
                results.push(step.map_err(|fault| fault.1).unwrap());
            }
            let mut codes = vec![0; DEALS * deals.row_len()];
            deals.fill(0, &mut codes).unwrap();
            let program = compiler.program(&results);
            let mut columns = vec![0; DEALS * results.len()];
            program.fill_columns(&codes, deals.row_len(), &mut columns);
            let mut selected = Vec::new();
            program.select(&codes, deals.row_len(), |deal| selected.push(deal));

            for (number, deal) in codes.chunks(deals.row_len()).enumerate() {
                let cards: Vec<_> = deal.iter().filter_map(|&code| Card::from_code(code)).collect();
                let expected = evaluate(&compiler.steps, deals.hands(), &cards);
                for (column, &step) in columns.chunks(DEALS).zip(&results) {
                    prop_assert_eq!(column[number], expected[step]);
                }
                prop_assert_eq!(selected.contains(&number), expected[results[0]] != 0);
            }
        }
    }
}
