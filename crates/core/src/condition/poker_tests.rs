//! The functions for any deck and for poker, against what is known of them.

use super::compile::Compiler;
use super::syntax::Parser;
use super::texts::{compile_condition, read_condition};
use crate::cards::{DealSpec, Dealing, read_cards};
use crate::warnings::Warnings;
use crate::words::Chance;

fn dealing(spec: &DealSpec) -> Dealing {
    let origin = Chance::from(0).settle(0).unwrap();
    spec.validate(&origin, &mut Warnings::new(true)).unwrap()
}

/// The value of `text` for each of these hands, which are called `a`.
fn values(text: &str, hands: &[u8], size: usize) -> Vec<i32> {
    let mut spec = DealSpec::new("deck");
    spec.hands.push(("a".into(), size as u32));
    let deals = dealing(&spec);
    let mut compiler = Compiler::new(&deals, true);
    let step =
        Parser::new(text, true).and_then(|mut parser| read_condition(&mut parser, &mut compiler));
    let step = step.map_err(|fault| fault.1).unwrap();
    compiler.program(&[step]).values_of(hands, size)
}

/// Appends every hand that begins with `hand` and goes on with lower codes.
fn push_hands(hand: &mut Vec<u8>, hands: &mut Vec<u8>) {
    if hand.len() == 5 {
        return hands.extend(&*hand);
    }
    for code in 0..hand.last().copied().unwrap_or(52) {
        hand.push(code);
        push_hands(hand, hands);
        hand.pop();
    }
}

#[test]
fn all_hands_of_five_have_the_known_categories_and_7462_strengths() {
    let mut hands = Vec::new();
    push_hands(&mut Vec::new(), &mut hands);
    let mut counts = [0; 9];
    for category in values("category(a)", &hands, 5) {
        counts[category as usize] += 1;
    }
    assert_eq!(
        counts,
        [
            1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5108, 3744, 624, 40
        ]
    );
    let strengths = rustc_hash::FxHashSet::from_iter(values("strength(a)", &hands, 5));
    assert_eq!(strengths.len(), 7462);
}

#[test]
fn known_values() {
    for (text, cards, value) in [
        ("strength(a)", "5h 4d 3c 2c As", 4_090_258),
        ("strength(a)", "As Ad Ks Kd Qs Qd 2c", 2_371_108),
        (r#"count(a, "As|a| spades |10|7")"#, "As Ad 2s Th 7c 8c", 5),
        (
            "min(3, -2, 5) + 10 * max(1, 4, 2 + 7, 3) + 100 * abs(2 - 9)",
            "As",
            788,
        ),
        (
            "count = 2 min = 3 max = 4 abs = 5 category = 6 strength = 7 min (count * strength)",
            "As",
            14,
        ),
    ] {
        let codes = Vec::from_iter(
            read_cards("cards", cards)
                .unwrap()
                .iter()
                .map(|card| card.code()),
        );
        assert_eq!(values(text, &codes, codes.len()), [value], "{text}");
    }
}

/// The error, or the warnings.
fn said_of(spec: &DealSpec, text: &str) -> String {
    let mut warnings = Warnings::new(true);
    match compile_condition(text, &dealing(spec), &mut warnings) {
        Ok(_) => warnings.list.join("\n"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn what_would_give_a_wrong_answer_is_refused() {
    let counts_of_a_shoe = r#"count(shoe, "A") + "#.repeat(3300) + "1";
    for (game, text, message) in [
        (
            "omaha",
            "strength(p1 + board)",
            "takes 5 to 7 cards, but these are 9: Omaha",
        ),
        ("holdem", "category(p1)", "but these are 2"),
        (
            "holdem",
            "category(p1 + p2 + P1)",
            "column 20: p1 is named twice",
        ),
        ("holdem", r#"count(p1 + p1, "A")"#, "p1 is named twice"),
        ("holdem", "strength(p1, board)", "join hands with +"),
        ("holdem", "max(1)", "a second value"),
        ("holdem", "count(p1, A)", "in double quotes"),
        ("holdem", r#"count(p1, "A|X")"#, "\"X\" fits no card"),
        (
            "holdem",
            r#"count(p1, "AK")"#,
            "\"AK\" is not a card, a rank",
        ),
        ("holdem", r#"count(p1, "A|")"#, "\"\" is not a card"),
        ("skat", r#"count(p1, "2")"#, "\"2\" fits no card"),
        ("blackjack", "hcp(shoe)", "use count"),
        ("blackjack", "hascard(shoe, AS)", "use count"),
        ("blackjack", "shape(shoe, xxxx)", "use count"),
        ("blackjack", r#"range(shoe, "AA")"#, "use count"),
        ("blackjack", "category(shoe)", "use count"),
        (
            "blackjack",
            &counts_of_a_shoe,
            "more than 2000 shapes, ranges and sets",
        ),
    ] {
        let said = said_of(&DealSpec::new(game), text);
        assert!(said.contains(message), "{said}");
    }
    let mut shoe = DealSpec::new("blackjack");
    shoe.decks = Some(1000);
    assert!(said_of(&shoe, &counts_of_a_shoe).contains("more than 1000000 cards"));
}

#[test]
fn a_count_is_bounded_by_the_given_and_dead_cards() {
    let mut spec = DealSpec::new("deck");
    spec.deck = [("#1 // a", 4), ("b", 3), ("c", 1)]
        .map(|(name, copies)| (name.into(), copies))
        .into();
    spec.hands.push(("a".into(), 5));
    spec.give.push(("a".into(), "#1 // A".into()));
    spec.dead = "c".into();
    for (text, warning) in [
        (
            r##"count(a, "#1 // a") > 4"##,
            "the condition is true of no deal",
        ),
        (r##"count(a, "#1 // a") > 3"##, ""),
        (r##"count(a, "#*") > 2"##, ""),
        (
            r##"count(a, "#*") > 1"##,
            "the condition is true of every deal, so it leaves none out",
        ),
        (r#"count(a, "c")"#, "the condition is true of no deal"),
        (r#"name = count(a, "b") condition 1"#, ""),
    ] {
        assert_eq!(said_of(&spec, text), warning, "{text}");
    }
}
