//! Deals from ranges, against their definition written plainly.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{DealSpec, HoleRange, mask_of};
use crate::permute::reference::{block_rows, chacha_words, dice, groups, xoshiro_words};
use crate::warnings::Warnings;
use crate::words::{Chance, Key};
use crate::workspace::Scratch;

const RANGES: &[&str] = &[
    "22+, A2+, K2+, Q2+, J2+, T2+, 92+",
    "77+, A7s+, K9s+, QTs+, JTs, ATo+, KTo+, QJo",
    "QQ+, AK",
    "AhTh",
    "AKs-76s",
];

/// The deals of block 3 of stream 5, each with its place in the block. A deal is the hands' cards that
/// aren't given.
fn plain_deals(
    remaining: &[u8],
    hands: &[(usize, Option<&str>)],
    key: Option<[u8; 32]>,
) -> Vec<(u32, Vec<u8>)> {
    let size = remaining.len();
    let pairs_of = |text| {
        let (range, _) = HoleRange::parse(text).unwrap();
        let all = remaining
            .iter()
            .flat_map(|&high| remaining.iter().map(move |&low| [high, low]));
        Vec::from_iter(all.filter(|pair| pair[0] > pair[1] && range.holds(mask_of(pair))))
    };
    let pairs: Vec<_> = hands
        .iter()
        .filter_map(|hand| hand.1)
        .map(pairs_of)
        .collect();
    let bounds = pairs
        .iter()
        .map(Vec::len)
        .chain((1..=size - 2 * pairs.len()).rev());
    let groups = groups(bounds, u32::MAX);
    let rows = block_rows(size as u32);
    let block = match key {
        Some(key) => dice(&groups, rows, chacha_words(key, "", 5, size as u32, 3)),
        None => dice(&groups, rows, xoshiro_words(1, 5, 3)),
    };

    let deal = |dice: &Vec<usize>| {
        let chosen: Vec<u8> = pairs
            .iter()
            .zip(dice)
            .flat_map(|(pairs, &die)| pairs[die])
            .collect();
        let mut left = remaining.to_vec();
        left.retain(|code| !chosen.contains(code));
        if left.len() + chosen.len() > size {
            return None;
        }
        for (position, die) in dice[pairs.len()..].iter().enumerate() {
            left.swap(position, position + die);
        }
        let mut sources = [left.into_iter(), chosen.into_iter()];
        let mut deal = Vec::new();
        for (open, range) in hands {
            deal.extend(sources[usize::from(range.is_some())].by_ref().take(*open));
        }
        Some(deal)
    };
    (0..)
        .zip(&block)
        .filter_map(|(number, dice)| Some((number, deal(dice)?)))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_deals_are_those_of_the_definition(
        ranges in prop::collection::vec(prop::option::of(select(RANGES)), 1..10),
        cards in select(&["", "AKQJT987.AKQJT987.AKQJT987.AKQJT987"][..]),
        open_at_the_end in 0..=30usize,
        key: Option<[u8; 32]>,
        skipped in 0..900u32,
    ) {
        prop_assume!(ranges.iter().any(Option::is_some));
        let mut spec = DealSpec::new("deck");
        spec.cards = cards.into();
        spec.dead = "Ac".into();
        let mut hands = Vec::new();
        for (number, range) in ranges.into_iter().enumerate() {
            spec.hands.push((format!("p{number}"), 2));
            spec.ranges.splice(..0, range.map(|text| (format!("p{number}"), text.into())));
            hands.push((2, range));
        }
        let open = open_at_the_end.min(30 - 2 * hands.len());
        spec.hands.push(("board".into(), open as u32 + 1));
        spec.give.push(("board".into(), "Kd".into()));
        hands.push((open, None));
        let mut chance = key.map_or(Chance::from(1), |key| {
            format!("yates-secret-{}", hex::encode(key)).parse::<Key>().unwrap().into()
        });
        chance.stream = 5;
        let deals = spec.validate(&chance.settle(0).unwrap(), &mut Warnings::new(true)).unwrap();

        let rows = block_rows(deals.remaining().len() as u32);
        let count = (rows - u64::from(skipped)) as usize;
        let start = 3 * rows + u64::from(skipped);
        let (codes, numbers) = deals.deal(start, count, Scratch::default().workspace()).unwrap();
        let rows = Vec::from_iter(codes.chunks(spec.hands.iter().map(|hand| hand.1 as usize).sum()));
        let without_given = |&number: &u32| {
            let mut deal = rows[number as usize].to_vec();
            assert_eq!(deal.remove(deal.len() - 1 - open), 45, "the given card is in its place");
            (number + skipped, deal)
        };
        let mut expected = plain_deals(deals.remaining(), &hands, key);
        prop_assert!(expected.is_empty() || !deals.always_clashes());
        expected.retain(|&(number, _)| number >= skipped);
        prop_assert!(numbers.iter().map(without_given).eq(expected));
    }
}
