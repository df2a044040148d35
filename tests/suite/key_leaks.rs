//! Wherever a key is put by mistake, its digits reach no error, warning or log.

use std::fs;

use yates::grpc::proto::{CardKind, DealRequest, FrequencySpec, HandSpec, TallyRequest};

use crate::process::{Server, yates};
use crate::secret::key_folder;
use crate::support::{collect, eventually};

/// One begins like a name and the other like a number. Both have tens, which cards spell as T.
const DIGITS: [&str; 2] = [
    "c9e10a4b7d2f10c8e6b35a9d0f471e2c8b6a10d3f59e7c24b81a6d0f3e95c710",
    "4710293856ab10cdef9a8b7c6d5e4f10a1b2c3d4e5f60718293a4b5c6d7e8f90",
];

/// The text around a key, which stands for the `@`.
const SURROUNDINGS: [&str; 12] = [
    "@",
    "1 /* @ */ x",
    "1 /* @ */",
    "x /* @ */",
    "hcp(north) >@",
    "hcp(@)",
    "count(north, \"A|@\")",
    "range(p1, \"AA, @\")",
    "As Kd @",
    "here is the key that we agreed on for Monday @",
    "12 <= hcp(north) <= 14 # @",
    "@=@",
];

fn texts_with_a_key() -> Vec<String> {
    let mut texts = Vec::new();
    for digits in DIGITS {
        let labelled = format!("yates-secret-{digits}");
        for key in [digits, &labelled, &labelled.to_uppercase()] {
            texts.extend(SURROUNDINGS.map(|text| text.replace('@', key)));
        }
        // The log cuts a text at 200 bytes.
        texts.push(format!("{}{digits}", "x ".repeat(90)));
    }
    texts
}

#[track_caller]
fn assert_no_digits(said: &str) {
    let plain = said.replace('T', "10").to_lowercase();
    for digits in DIGITS {
        let shown = (0..=48)
            .map(|at| &digits[at..at + 16])
            .find(|part| plain.contains(part));
        let line = shown.and_then(|part| plain.lines().find(|line| line.contains(part)));
        assert_eq!(line, None);
    }
}

fn hand(name: &str) -> HandSpec {
    let mut hand = HandSpec::default();
    hand.name = name.into();
    hand.size = 2;
    hand
}

fn card(name: &str) -> CardKind {
    let mut card = CardKind::default();
    card.name = name.into();
    card.copies = 1;
    card
}

#[tokio::test]
async fn not_from_any_field_of_a_call() {
    type Put = fn(&mut DealRequest, String);
    let fields: [Put; 14] = [
        |deals, text| deals.game = text,
        |deals, text| deals.cards = text,
        |deals, text| deals.dead = text,
        |deals, text| deals.condition = text,
        |deals, text| deals.salt = text,
        |deals, text| deals.key = text + "!",
        |deals, text| deals.hands = vec![hand(&text), hand(&text)],
        |deals, text| drop(deals.give.insert(text, "As".into())),
        |deals, text| drop(deals.give.insert("p1".into(), text)),
        |deals, text| drop(deals.ranges.insert(text, "AA".into())),
        |deals, text| drop(deals.ranges.insert("p1".into(), text)),
        |deals, text| {
            deals.game.clear();
            deals.deck = vec![card(&format!("x{text}")), card(&format!("x {text}"))];
        },
        |deals, text| {
            deals.game.clear();
            deals.deck = vec![card(&text)];
        },
        |deals, text| {
            deals.condition = format!("shape({text}, 9xxx)");
            deals.hands = vec![hand(&text)];
        },
    ];
    let server = Server::start("--log-level debug");
    let mut calls = 0;
    let mut stub = server.stub().await;
    for (text, is_literal) in texts_with_a_key()
        .into_iter()
        .zip([false, true, true].into_iter().cycle())
    {
        let mut valid = TallyRequest::default();
        let deals = valid.deals.insert(DealRequest::default());
        deals.game = "holdem".into();
        deals.hands = vec![hand("p1"), hand("north")];
        deals.count = Some(1);
        deals.end = Some(99);
        deals.literal = is_literal;
        let mut requests = vec![valid; fields.len() + 2];
        for (request, put) in requests.iter_mut().zip(fields) {
            put(request.deals.as_mut().unwrap(), text.clone());
        }
        requests[fields.len()].averages.push(text.clone());
        requests[fields.len() + 1]
            .frequencies
            .push(FrequencySpec::default());
        requests[fields.len() + 1].frequencies[0].expressions = vec![text.clone()];
        for request in requests {
            let mut request = tonic::Request::new(request);
            request
                .metadata_mut()
                .insert("x-request-id", text.parse().unwrap());
            match collect(stub.tally(request).await).await {
                Ok(messages) => assert_no_digits(&messages[0].warnings.concat()),
                Err(status) => assert_no_digits(&format!("{status:?}")),
            }
            calls += 1;
        }
    }
    eventually("all is logged", async || {
        server.log().matches("method=Tally").count() == calls
    })
    .await;
    assert_no_digits(&server.log());
}

#[test]
fn not_from_any_argument_or_file_of_the_command() {
    let folder = key_folder(&format!("yates-secret-{}", DIGITS[0]));
    let lines = [
        "@",
        "deal @",
        "deal bridge --condition @",
        "deal bridge -n 9 --average @",
        "deal holdem --range p1=@",
        "deal --give @",
        "deal --hand @=2 --hand @=2",
        "deal --seed @",
        "deal --key-file @",
        "deal --key-file key --commitment @",
        "deal -o @/x",
        "deal -o x.@",
        "deal --seed 1 --server ftp://@",
        "deal bridge --date @",
        "serve --log-level @",
        "deal --deck text",
        "deal bridge --condition=%text",
        "permute 9 --strata text",
        "dealer text",
        "run text",
        "audit --input text",
    ];
    for text in texts_with_a_key().iter().step_by(2) {
        fs::write(folder.path().join("text"), text).unwrap();
        for line in lines {
            let arguments = line
                .split(' ')
                .map(|word| word.replace('@', text).replace('%', "@"));
            let output = yates("")
                .args(arguments)
                .current_dir(&folder)
                .output()
                .unwrap();
            assert_no_digits(&String::from_utf8_lossy(&output.stderr));
        }
    }
}

#[test]
fn a_salt_is_shown_unless_it_is_the_key_and_a_tally_publishes_no_key() {
    let folder = key_folder(&format!("yates-secret-{}", DIGITS[0]));
    let said = |flags: &str, text: &str| {
        let output = yates(&format!("deal --key-file key {flags}"))
            .arg(text)
            .current_dir(&folder)
            .output();
        String::from_utf8(output.unwrap().stderr).unwrap()
    };
    assert_no_digits(&said("--salt", DIGITS[0]));
    assert!(said("--salt", DIGITS[1]).contains(DIGITS[1]));
    let commented = format!("1 # yates-secret-{}", DIGITS[0]);
    assert!(said("-n 9 --average", &commented).contains("the result would publish"));
    assert!(said("-n 9 --average", "1 # \u{202e}").contains("breaks or reorders"));
}
