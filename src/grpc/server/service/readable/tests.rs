//! The encoders against prost.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use prost::Message;

use super::{DealEncoder, PermutationEncoder, Readable, RowEncoder};
use crate::grpc::proto::{DealResponse, DealtHands, Hand, Permutation, PermuteResponse};
use crate::request::{
    Batch, DealSpec, PermuteSpec, Plan, Request, Row, Runner, Span, Subject, Work,
};

fn plan_of(subject: impl Into<Subject>, start: u64, tries: u64) -> Plan {
    let mut request = Request::new(subject);
    request.chance.seed = Some(start);
    request.span = Span::new(start, None, Some(start.saturating_add(tries)));
    request.literal = true;
    request.validate().unwrap()
}

/// `by_prost` encodes a response of one row. Each batch is written over `junk` bytes, as in a spent buffer.
fn assert_equal(
    plan: &Plan,
    encoder: impl RowEncoder,
    junk: usize,
    by_prost: impl Fn(Row) -> Vec<u8>,
) {
    let work = Readable(encoder);
    let mut run = plan
        .run(&Runner::threads(1).unwrap(), |_: &Batch| ())
        .unwrap();
    while run.next().transpose().unwrap().is_some() {
        let rows = Vec::from_iter(run.batch().rows().map(&by_prost));
        assert!(rows.iter().all(|row| row.len() <= work.bytes_per_row()));
        let bytes = work.apply(&run.batch(), Some(vec![0xff; junk])).unwrap();
        assert!(bytes == rows.concat());
    }
}

/// On both sides of each point at which a varint or a packed value gets longer.
fn near_a_step(most_bits: u32) -> impl Strategy<Value = u64> {
    let bits = Vec::from_iter(
        [0, 7, 8, 14, 16, 21, 28, 32, 35, 56, 63, 64]
            .into_iter()
            .filter(|&bits| bits <= most_bits),
    );
    (prop::sample::select(bits), -40..40i128).prop_map(move |(bits, offset)| {
        ((1i128 << bits) + offset).clamp(0, (1 << most_bits) - 1) as u64
    })
}

fn permutations() -> impl Strategy<Value = PermuteSpec> {
    let size = prop_oneof![1..300u64, near_a_step(32)];
    let take = prop_oneof![1..300u64, near_a_step(14)];
    (size, take, near_a_step(32)).prop_map(|(size, take, highest)| {
        let mut spec = PermuteSpec::new(size.max(1) as u32);
        spec.take = Some((take as u32).clamp(1, spec.size));
        spec.first = (highest as u32).saturating_sub(spec.size - 1);
        spec
    })
}

fn deals() -> impl Strategy<Value = DealSpec> {
    let hand_size = prop_oneof![9 => 1..50u32, 1 => 5400..5500u32];
    let hands = prop::collection::vec(("[a-z]{0,62}", hand_size), 1..5);
    let names = prop_oneof![
        Just(Default::default()),
        prop::collection::btree_set("[a-z]{2}|é", 1..=256),
        prop::collection::btree_set("[a-zé♠\"]{1,33}", 1..=256),
    ];
    (hands, names, 0..2u32, any::<bool>()).prop_map(|(hands, names, jokers, is_search)| {
        let mut spec = DealSpec::new("deck");
        let numbered = hands.into_iter().enumerate();
        spec.hands =
            Vec::from_iter(numbered.map(|(at, (name, size))| (format!("h{at}{name}"), size)));
        let cards: u32 = spec.hands.iter().map(|(_, size)| size).sum();
        let first_card = names
            .first()
            .map_or("spades".into(), |name: &String| name.replace('"', "\"\""));
        if names.is_empty() {
            (spec.decks, spec.jokers) = (Some(cards.div_ceil(52)), jokers);
        } else {
            let copies = cards.div_ceil(names.len() as u32);
            spec.deck = Vec::from_iter(names.into_iter().map(|name| (name, copies)));
        }
        let first_hand = &spec.hands[0].0;
        spec.condition =
            is_search.then(|| format!("count({first_hand}, \"{first_card}\") % 2 == 0"));
        spec
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(300)
    })]

    #[test]
    fn readable_rows_are_prosts_bytes(spec in permutations(), rows in 1..9u64, junk in 0..999usize) {
        let plan = plan_of(spec, 3, rows);
        assert_equal(&plan, PermutationEncoder::new(&plan), junk, |row| {
            let permutations = vec![Permutation { values: row.values().collect() }];
            PermuteResponse { permutations, ..Default::default() }.encode_to_vec()
        });
    }

    #[test]
    fn readable_deals_are_prosts_bytes(
        spec in deals(),
        start in near_a_step(64),
        tries in 1..40u64,
        junk in 0..999usize,
    ) {
        let separator = if spec.deck.is_empty() { " " } else { "|" };
        let plan = plan_of(spec, start, tries);
        let names = plan.card_names();
        assert_equal(&plan, DealEncoder::new(&plan), junk, |deal| {
            let hands = plan.hands().iter().map(|hand| {
                let cards = deal.bytes[hand.places()].iter().map(|&code| names[usize::from(code)]);
                Hand { name: hand.name().into(), cards: Vec::from_iter(cards).join(separator) }
            });
            let deals = vec![DealtHands { index: Some(deal.index), hands: hands.collect() }];
            DealResponse { deals, ..Default::default() }.encode_to_vec()
        });
    }
}
