//! The costliest requests that we know, of every call.

use std::io::Write;

use hyper::body::Bytes;
use prost::Message;
use yates::grpc::proto::{
    Algorithm, CardKind, DealRequest, Encoding, FrequencySpec, HandSpec, PermuteRequest,
    TallyRequest,
};
use yates::request::DealSpec;

use crate::process::{framed, packed};

const ENDLESS: u64 = 1 << 60;

/// The name of the one request that is not valid.
pub const REFUSED: &str = "gzip of a message full of hands";

pub struct Costly {
    pub name: &'static str,
    pub method: &'static str,
    pub body: Bytes,
}

/// For a server whose messages hold `limit` bytes.
pub fn requests(limit: usize) -> Vec<Costly> {
    let mut all = Vec::new();
    let mut add = |method, name, body: Vec<u8>| {
        all.push(Costly {
            name,
            method,
            body: body.into(),
        })
    };
    for (name, request) in permutations(limit as u32) {
        add("Permute", name, framed(&request));
    }
    for (name, request) in deals(limit) {
        add("Deal", name, framed(&request));
    }
    for (name, request) in tallies() {
        add("Tally", name, framed(&request));
    }
    let full = strata(limit as u32 - 99, |at| at % 100).encode_to_vec();
    add(
        "Permute",
        "gzip that inflates to a full message",
        compressed(&full),
    );
    let half = strata(limit as u32 / 8 - 99, |at| (1 << 27) + at / 2).encode_to_vec();
    add(
        "Permute",
        "gzip of large labels that any worker decodes",
        compressed(&half),
    );
    let empty_hands = b"\x4a\0".repeat(limit / 2);
    add("Deal", REFUSED, compressed(&empty_hands));
    let empty_games = b"\x0a\0".repeat(limit / 2);
    add(
        "Deal",
        "gzip of a message full of one field",
        compressed(&empty_games),
    );
    let mut kind = CardKind::default();
    (kind.name, kind.copies) = ("a".into(), 1);
    let mut longest_deck = DealRequest::default();
    longest_deck.deck = vec![kind; 100_000];
    add(
        "Deal",
        "gzip of a deck of 100,000 entries",
        compressed(&longest_deck.encode_to_vec()),
    );
    all
}

fn compressed(message: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(message).unwrap();
    let bytes = encoder.finish().unwrap();
    [&[1][..], &(bytes.len() as u32).to_be_bytes(), &bytes].concat()
}

fn strata(size: u32, label: fn(u32) -> u32) -> PermuteRequest {
    let mut request = packed(size, ENDLESS);
    request.take = Some(10);
    request.strata = (0..size).map(label).collect();
    request.literal = true;
    request
}

fn permutations(limit: u32) -> Vec<(&'static str, PermuteRequest)> {
    let longest = limit / 4 - 99;
    let longest_of = |size| {
        let mut request = packed(size, ENDLESS);
        request.take = Some(longest);
        request
    };
    let mut secret = packed(longest, ENDLESS);
    secret.seed = None;
    secret.set_algorithm(Algorithm::Chacha20V2);
    secret.set_encoding(Encoding::Readable);
    vec![
        (
            "a message full of strata",
            strata(limit - 99, |at| at % 100),
        ),
        (
            "strata with large labels",
            strata(longest, |at| (1 << 27) + at / 2),
        ),
        (
            "strata that any worker decodes",
            strata(limit / 2 - 99, |at| at % 100),
        ),
        (
            "the longest rows, with the most scratch",
            longest_of(8 * longest),
        ),
        ("the longest rows of 2^32 - 1", longest_of(u32::MAX)),
        ("the longest secret rows, readable", secret),
        ("bulk rows", packed(52, ENDLESS)),
    ]
}

fn bridge(count: u64, condition: String) -> DealRequest {
    let mut request = DealRequest::default();
    request.game = "bridge".into();
    request.count = Some(count);
    request.condition = condition;
    request.seed = Some(1);
    request
}

/// A sum of up to `most` terms, as far as a condition holds them.
fn longest_sum(most: usize, term: impl Fn(usize) -> String) -> String {
    let mut text = "0".to_owned();
    for number in 0..most {
        if text.len() > DealSpec::MAX_CONDITION_BYTES - 99 {
            break;
        }
        text += &format!("+{}", term(number));
    }
    text
}

fn deals(limit: usize) -> Vec<(&'static str, DealRequest)> {
    const MAX_SHAPES: usize = 2000;
    const MAX_CARDS_BYTES: usize = 1 << 20;
    let seat = |n: usize| ["north", "east", "south", "west"][n % 4];
    let scores = longest_sum(MAX_SHAPES, |n| format!("cccc({})", seat(n)));
    let shapes = longest_sum(MAX_SHAPES, |n| {
        format!("shape({},any {}{}xx)", seat(n), n % 7, n / 7 % 7)
    });
    let quotients = longest_sum(usize::MAX, |n| format!("div({n},1+hcp({}))", seat(n)));
    let rare = format!("({quotients}) % 99991 == 5");
    let mut shoe = DealRequest::default();
    shoe.count = Some(ENDLESS);
    shoe.seed = Some(1);
    shoe.decks = 1000;
    shoe.jokers = 48;
    let mut crowd = shoe.clone();
    crowd.set_encoding(Encoding::Packed);
    for number in 0..1000 {
        let mut hand = HandSpec::default();
        hand.name = format!("h{number:063}");
        hand.size = 1;
        crowd.hands.push(hand);
    }
    let mut padded = bridge(1, String::new());
    padded.dead = " ".repeat(limit.min(MAX_CARDS_BYTES) - 99);
    vec![
        ("no deal, but 2,000 scores to compile", bridge(0, scores)),
        ("no deal, but 2,000 shapes to compile", bridge(0, shapes)),
        ("a search by 64 KiB of quotients", bridge(ENDLESS, rare)),
        ("readable shoes of 100,000 cards", shoe),
        ("1,000 hands with long names", crowd),
        ("a megabyte of text for cards", padded),
    ]
}

fn tallies() -> Vec<(&'static str, TallyRequest)> {
    let tally = |texts: Vec<String>| {
        let mut request = TallyRequest::default();
        request.deals = Some(bridge(ENDLESS, String::new()));
        for text in texts {
            let mut frequency = FrequencySpec::default();
            frequency.expressions = vec![text];
            request.frequencies.push(frequency);
        }
        request
    };
    let most_cells = "((cccc(north) + 999) * 7919 + cccc(south) * 31 + cccc(east)) % 99991".into();
    let many = (0..1000)
        .map(|n| format!("(cccc(north) + {n} + 999) % 97"))
        .collect();
    vec![
        (
            "a tally of a pair",
            tally(vec!["cccc(north), hcp(south) * 4 + aces(east)".into()]),
        ),
        ("a tally of nearly 100,000 cells", tally(vec![most_cells])),
        ("a tally of 1,000 frequencies", tally(many)),
    ]
}
