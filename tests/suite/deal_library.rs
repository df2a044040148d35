use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use yates::{Card, Deals};

use crate::support::{Case, cases, names};

#[test]
fn known_answers() {
    let cases = cases("deal");
    assert_eq!(cases.len(), 9 + 6);
    for case in cases {
        let request = Deals::builder(case.text("game"))
            .seed(case.number::<u64>("seed"))
            .stream(case.number("stream").unwrap_or(0))
            .players(case.number::<u32>("players"))
            .decks(case.number::<u32>("decks"))
            .jokers(case.number("jokers").unwrap_or(0))
            .dead(case.text("dead"));
        let request = case
            .give()
            .fold(request, |request, (hand, cards)| request.give(hand, cards));
        match case.key() {
            Some(key) => assert_deals(
                &case,
                request.key(key).salt(case.text("salt")).build().unwrap(),
            ),
            None => assert_deals(&case, request.build().unwrap()),
        }
    }
}

fn assert_deals(case: &Case, deals: Deals<impl yates::Format>) {
    let start = case.number("start").unwrap_or(0);
    let mut rows = vec![0u8; case.number("count").unwrap_or(1) * deals.row_len()];
    deals.fill(start, &mut rows).unwrap();
    case.assert_deals(rows.chunks(deals.row_len()).map(|row| {
        deals
            .hands()
            .iter()
            .map(|hand| (hand.name().into(), names(&row[hand.places()])))
            .collect()
    }));
    assert!(
        deals
            .deal(start)
            .iter()
            .map(|card| card.code())
            .eq(rows[..deals.row_len()].iter().copied())
    );
}

/// Checks an event in the last hand of a game against its exact chance. The control deals from a
/// deck with one more ace of spades and king of spades, and without two small clubs.
fn assert_chance(request: yates::DealsBuilder, exact: f64, event: fn(&[u8]) -> bool) {
    const DEALS: usize = 2_000_000;
    let standard_errors = |request: yates::DealsBuilder| {
        let deals = request.seed(1).build().unwrap();
        let mut rows = vec![0u8; DEALS * deals.row_len()];
        deals.fill(0, &mut rows).unwrap();
        let places = deals.hands().last().unwrap().places();
        let hits = rows
            .chunks(deals.row_len())
            .filter(|row| event(&row[places.clone()]))
            .count();
        (hits as f64 / DEALS as f64 - exact).abs() / (exact * (1.0 - exact) / DEALS as f64).sqrt()
    };
    let fair = standard_errors(request.clone());
    assert!(fair < 3.5, "{fair} standard errors from {exact}");
    let stacked =
        standard_errors(request.cards("AAKKQJT98765432.AKQJT98765432.AKQJT98765432.AKQJT987654"));
    assert!(
        stacked > 3.5,
        "the control is only {stacked} standard errors from {exact}"
    );
}

fn sorted_counts<const N: usize>(kinds: impl Iterator<Item = u8>) -> [u8; N] {
    let mut counts = [0; N];
    kinds.for_each(|kind| counts[usize::from(kind)] += 1);
    counts.sort_by(|a, b| b.cmp(a));
    counts
}

#[test]
fn exact_chances_are_reproduced() {
    assert_chance(Deals::builder("bridge"), 0.215512, |hand| {
        sorted_counts(hand.iter().map(|card| card % 4)) == [4, 4, 3, 2]
    });
    assert_chance(Deals::builder("bridge"), 0.094051, |hand| {
        hand.iter()
            .map(|card| (card / 4).saturating_sub(8))
            .sum::<u8>()
            == 10
    });
    assert_chance(Deals::builder("draw"), 1_098_240.0 / 2_598_960.0, |hand| {
        sorted_counts::<13>(hand.iter().map(|card| card / 4))[..2] == [2, 1]
    });
    assert_chance(
        Deals::builder("deck").hand("player", 2),
        64.0 / 1326.0,
        |hand| {
            matches!(
                (hand[0].max(hand[1]) / 4, hand[0].min(hand[1]) / 4),
                (12, 8..=11)
            )
        },
    );
}

#[test]
fn a_deal_of_given_cards_alone_is_those_cards() {
    let deals = Deals::builder("deck")
        .seed(1)
        .cards("As Kd")
        .give("deck", "Kd As")
        .build()
        .unwrap();
    let mut rows = [0i64; 6];
    deals.fill(5, &mut rows).unwrap();
    assert_eq!(rows, [45, 51, 45, 51, 45, 51]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn deals_come_from_the_live_cards_with_the_given_ones_in_place(
        deck in prop::collection::vec(0..=52u8, 30..60),
        decks in 1..8u32,
        jokers in 0..3u32,
        dead in 0..5usize,
        hands in prop::collection::vec((1..6usize, 0..6usize), 1..5),
        seed: u64,
    ) {
        let mut request = Deals::builder("deck").cards(names(&deck)).decks(decks).jokers(jokers).seed(seed);
        let (dead, mut unused) = deck.split_at(dead);
        let mut given = Vec::new();
        for (number, &(size, give)) in hands.iter().enumerate() {
            given.push(unused.split_off(..give.min(size)).unwrap());
            request = request.hand(format!("h{number}"), size as u32).give(format!("H{number}"), names(given[number]));
        }
        let deals = request.dead(names(dead)).build().unwrap();
        let mut rows = vec![0u8; 50 * deals.row_len()];
        deals.fill(seed / 2, &mut rows).unwrap();
        let copies = |cards: &[u8], card| cards.iter().filter(|&&other| other == card).count() as u32;
        for row in rows.chunks(deals.row_len()) {
            for ((hand, given), (size, _)) in deals.hands().iter().zip(&given).zip(&hands) {
                prop_assert!(hand.places().len() == *size && row[hand.places()].starts_with(given));
            }
            for &card in row {
                let held = decks * (copies(&deck, card) + if card == Card::JOKER.code() { jokers } else { 0 });
                prop_assert!(copies(row, card) + copies(dead, card) <= held);
            }
        }
    }

    #[test]
    fn no_given_card_is_dropped(text in "([AKQ2]|10|[shSH♠]|[ ,.xX-]){0,9}") {
        // Far more copies than the text can name, so that only reading can fail.
        if let Ok(deals) = Deals::builder("deck").seed(1).decks(9).jokers(1).dead(&text).build() {
            let written = text.replace("10", "T").matches(['A', 'K', 'Q', '2', 'T', 'x', 'X']).count();
            prop_assert_eq!(deals.row_len() + written, 9 * 53);
        }
    }
}
