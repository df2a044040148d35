//! Named cards and ranges: the known answers through each front end, and what is refused.

use std::process::Command;

use serde_json::Value;
use tonic::Code;
use yates::grpc::Client;
use yates::grpc::proto::{CardKind, DealRequest, Encoding, HandSpec};
use yates::request::{Batch, DealSpec, Runner};

use crate::process::{Server, yates};
use crate::support::{Case, Hands, assert_fails, both_of, bytes_of, collect, text_of};

const VECTORS: &str = include_str!("../data/vectors-3.json");

type Deals = Vec<(u64, Hands)>;

struct Vector {
    case: Case,
    spec: DealSpec,
    deals: Deals,
}

fn vectors() -> Vec<Vector> {
    let file: Value = serde_json::from_str(VECTORS).unwrap();
    let cases = ["named", "ranged"].map(|kind| file[kind].as_array().unwrap().clone());
    let vectors = Vec::from_iter(cases.into_iter().flatten().map(Case).map(Vector::new));
    assert_eq!(vectors.len(), 9);
    vectors
}

/// A text, or a list of names joined by bars.
fn joined(cards: &Value) -> String {
    match cards.as_array() {
        Some(names) => Vec::from_iter(names.iter().map(joined)).join("|"),
        None => cards.as_str().unwrap_or_default().into(),
    }
}

fn texts(object: &Value) -> Vec<(String, String)> {
    let members = object.as_object().into_iter().flatten();
    members
        .map(|(name, cards)| (name.clone(), joined(cards)))
        .collect()
}

/// A parsed object has its members sorted, so their order is taken from the file.
fn numbers_as_written(object: &Value) -> Vec<(String, u32)> {
    let members = object.as_object().into_iter().flatten();
    let mut numbers = Vec::from_iter(
        members.map(|(name, number)| (name.clone(), number.as_u64().unwrap() as u32)),
    );
    numbers.sort_by_key(|(name, number)| {
        let escaped = name.replace('ö', "\\u00f6").replace('ß', "\\u00df");
        let offsets = [name, &escaped].map(|name| VECTORS.find(&format!("\"{name}\": {number}")));
        offsets.into_iter().flatten().next().unwrap()
    });
    numbers
}

impl Vector {
    fn new(case: Case) -> Self {
        let request = &case.0["request"];
        let mut spec = DealSpec::new(request["game"].as_str().unwrap_or("deck"));
        spec.players = case.number("players");
        spec.decks = case.number("decks");
        spec.deck = numbers_as_written(&request["deck"]);
        spec.hands = numbers_as_written(&request["hands"]);
        spec.give = texts(&request["give"]);
        spec.dead = joined(&request["dead"]);
        spec.ranges = texts(&request["ranges"]);
        let deals = case.0["deals"].as_array().unwrap().iter();
        let indexed = |(deal, index): (&Value, u64)| match deal["index"].as_u64() {
            Some(index) => (index, Hands::from_iter(texts(&deal["hands"]))),
            None => (index, Hands::from_iter(texts(deal))),
        };
        let deals = deals
            .zip(case.number("start").unwrap_or(0)..)
            .map(indexed)
            .collect();
        Self { case, spec, deals }
    }

    fn separator(&self) -> &str {
        if self.spec.deck.is_empty() { " " } else { "|" }
    }
}

#[test]
fn the_library_gives_the_known_answers_here_and_from_a_server() {
    let server = Server::start("");
    let remote = Runner::server(Client::builder(server.url())).unwrap();
    for vector in vectors() {
        let plan = vector.case.plan(vector.spec.clone());
        let names = plan.card_names();
        let hands_of = |deal: &[u8]| {
            let named =
                |codes: &[u8]| Vec::from_iter(codes.iter().map(|&code| names[usize::from(code)]));
            let hands = plan.hands().iter();
            Hands::from_iter(hands.map(|hand| {
                (
                    hand.name().into(),
                    named(&deal[hand.places()]).join(vector.separator()),
                )
            }))
        };
        for runner in [&Runner::current_pool(), &remote] {
            let copy = |batch: &Batch| {
                Vec::from_iter(batch.rows().map(|deal| (deal.index, deal.bytes.to_vec())))
            };
            let rows = plan.run(runner, copy).unwrap().flat_map(Result::unwrap);
            let deals = Deals::from_iter(rows.map(|(index, deal)| (index, hands_of(&deal))));
            assert_eq!(deals, vector.deals);
        }
    }
}

#[test]
fn the_command_gives_the_known_answers() {
    for vector in vectors() {
        let Vector { case, spec, .. } = &vector;
        let folder = tempfile::tempdir().unwrap();
        let mut command = yates(&format!(
            "deal {} --format jsonl {}",
            spec.game,
            case.flags()
        ));
        case.add_key(&mut command, &folder);
        if !spec.deck.is_empty() {
            let lines = spec
                .deck
                .iter()
                .map(|(name, copies)| format!("{copies} {name}\n"));
            std::fs::write(folder.path().join("deck"), String::from_iter(lines)).unwrap();
            command.arg("--deck").arg(folder.path().join("deck"));
        }
        command.args(
            spec.hands
                .iter()
                .map(|(name, size)| format!("--hand={name}={size}")),
        );
        command.args(
            spec.give
                .iter()
                .map(|(name, cards)| format!("--give={name}={cards}")),
        );
        command.args(
            spec.ranges
                .iter()
                .map(|(name, range)| format!("--range={name}={range}")),
        );
        let deal_of = |line: &str| {
            let deal: Value = serde_json::from_str(line).unwrap();
            let hands = texts(&deal["hands"]).into_iter();
            let hands = hands.map(|(name, cards)| (name, cards.replace('|', vector.separator())));
            (deal["index"].as_u64().unwrap(), hands.collect())
        };
        let text = text_of(command.args(["--dead", &spec.dead]));
        assert_eq!(Deals::from_iter(text.lines().map(deal_of)), vector.deals);
    }
}

fn message_of(spec: &DealSpec) -> DealRequest {
    let mut request = DealRequest::default();
    request.game = spec.game.clone();
    request.players = spec.players.unwrap_or(0);
    request.decks = spec.decks.unwrap_or(0);
    for (name, copies) in spec.deck.iter().cloned() {
        let mut kind = CardKind::default();
        kind.name = name;
        kind.copies = copies;
        request.deck.push(kind);
    }
    for (name, size) in spec.hands.iter().cloned() {
        let mut hand = HandSpec::default();
        hand.name = name;
        hand.size = size;
        request.hands.push(hand);
    }
    request.give = spec.give.iter().cloned().collect();
    request.dead = spec.dead.clone();
    request.ranges = spec.ranges.iter().cloned().collect();
    request
}

#[tokio::test]
async fn readable_messages_give_the_known_answers_and_list_their_features() {
    let server = Server::start("");
    let client = Client::builder(server.url()).build().unwrap();
    for Vector { case, spec, deals } in vectors() {
        let mut request = message_of(&spec);
        (request.algorithm, request.key, request.salt) = case.secrecy();
        request.seed = case.number("seed");
        request.stream = case.number("stream").unwrap_or(0);
        request.start = case.number("start").unwrap_or(0);
        request.count = case.number("count");
        request.end = case.number("end");
        let mut messages = client.deal(request);
        let mut features = Vec::new();
        let mut received = Deals::new();
        while let Some(message) = messages.message().await.unwrap() {
            features.extend(message.features);
            for deal in message.deals {
                let index = deal.index();
                received.push((
                    index,
                    deal.hands
                        .into_iter()
                        .map(|hand| (hand.name, hand.cards))
                        .collect(),
                ));
            }
        }
        assert_eq!(received, deals);
        assert_eq!(
            features,
            [if spec.deck.is_empty() {
                "ranges"
            } else {
                "deck"
            }]
        );
    }
}

#[tokio::test]
async fn a_deal_whose_names_outgrow_a_message_comes_only_packed() {
    let server = Server::start("");
    let mut spec = DealSpec::new("deck");
    spec.deck = vec![("a".repeat(100), 99_999), ("b".into(), 1)];
    let mut request = message_of(&spec);
    request.condition = r#"count(deck, "b") == 1 and count(deck, "a*") > 0"#.into();
    request.count = Some(70);
    let mut client = server.stub().await;
    let refusal = collect(client.deal(request.clone()).await)
        .await
        .unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);
    assert!(refusal.message().contains("ENCODING_PACKED"), "{refusal}");
    request.encoding = Encoding::Packed.into();
    let messages = collect(client.deal(request).await).await.unwrap();
    assert!(
        messages
            .iter()
            .flat_map(|message| message.indexes.clone())
            .eq(0..70)
    );
}

/// `yates deal` with this deck file as its standard input.
fn deal_from(deck: impl AsRef<[u8]>, flags: &str) -> Command {
    let mut command = yates(&format!("deal --deck - --seed 1 {flags}"));
    command.stdin(crate::support::input(deck));
    command
}

#[test]
fn a_deck_file_gives_the_same_deals_however_it_is_saved() {
    let deals = |file: &[u8]| both_of(&mut deal_from(file, "-n 9 --format csv"));
    let clean = deals("2 Sol Ring\n1 Größe\n3 7\n".as_bytes());
    assert_eq!(clean.1, "read 6 cards of 3 kinds from standard input\n");
    let utf16 = Vec::from_iter(
        "\u{feff}2 Sol Ring\r\n1 Größe\r\n3 7"
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    assert_eq!(deals(&utf16), clean);
    for file in [
        "\u{feff}2x Sol Ring\r\n1X\tGröße \r\n003  7",
        "\n\n 1 Sol Ring\r1\u{a0}Größe\r3x 7\r1 Sol Ring\r\r",
        "\"2 Sol Ring\"\n1 Größe\n\"3 7\"\n\"\"\n",
        "Sol Ring\nGröße\n7\n7 \nSol Ring\n7\n",
    ] {
        assert_eq!(deals(file.as_bytes()), clean, "{file:?}");
    }
}

#[test]
fn names_that_a_reader_would_take_for_others_are_refused() {
    for (file, message) in [
        (
            "1 Sol Ring\n1 Sol  Ring\n",
            "two kinds of card: spell them alike",
        ),
        ("1 Ann\u{202e}\n1 Bob\n", "\"Ann\\u{202e}\" has a character"),
        ("1 A\u{2028}nn\n1 Bob\n", "breaks or reorders a line"),
    ] {
        assert_fails(&mut deal_from(file, ""), 2, message);
    }
    // Writing from right to left needs no override.
    text_of(&mut deal_from("1 מלך\u{200f}\n1 Bob\n", ""));
}

#[test]
fn a_doubtful_deck_file_gets_a_warning() {
    for (file, warning) in [
        ("4 Bolt\n\n2 Pyroblast\n", "line 2 is empty"),
        (
            "24,Forest\n4,Bolt\n",
            "line 1 is taken for a card called \"24,Forest\"",
        ),
        ("Forest;24\nBolt;4\n", "a count comes first"),
        ("Bolt\nForest x24\n", "line 2 is taken for a card"),
        ("24 Forest,,\n4 Bolt,,\n", "empty cells"),
        ("Forest,green\nBolt,red\n", "several columns"),
        ("1 Sol\u{a0}Ring\n1 Bolt\n", "no ordinary one"),
        ("2 of Cups\n3 of Wands\n", "part of the name"),
        ("Name\nAnn\nBob\n", "a title or a comment"),
    ] {
        let said = both_of(&mut deal_from(file, "")).1;
        assert!(
            said.contains("warning: ") && said.contains(warning),
            "{file:?}: {said}"
        );
    }
    for file in [
        "Red 7\nBlue 2\n+2\n4x\n",
        "4 x\n1x x Wing\n4 Bear, the Elder\n",
    ] {
        assert!(
            !both_of(&mut deal_from(file, "")).1.contains("warning"),
            "{file:?}"
        );
    }
}

#[test]
fn a_bad_deck_is_refused_by_its_line_or_value() {
    let many = String::from_iter((0..257).map(|kind| format!("c{kind}\n")));
    let key = format!("yates-secret-{}", "ab".repeat(32));
    for (file, flags, message) in [
        ("\n \n", "", "there are no cards"),
        ("1 a\n0 b\n", "", "line 2, \"0 b\", has a count of 0"),
        ("4 x Name\n", "", "line 1, \"4 x Name\", is ambiguous"),
        (
            "Fool\n2 of Cups\n",
            "",
            "line 2, \"2 of Cups\", begins with a count, but line 1, \"Fool\"",
        ),
        (
            "99999999999 a\n",
            "",
            "line 1, \"99999999999 a\", makes more cards",
        ),
        ("50001 a\n", "--decks 2", "make 100002"),
        ("1 Größe\n1 GRÖßE\n", "", "differ only in letter case"),
        ("1 a|b\n", "", "has '|' in its name"),
        ("1 a*\n", "", "has '*' in its name"),
        ("1 \"a\"\n", "", "has '\"' in its name"),
        ("1 a\u{1b}[31m\n", "", "\"a\\u{1b}[31m\""),
        (&"é".repeat(51), "", "a name of 102 bytes"),
        (&many, "", "\"c256\" is one more"),
        (&key, "", "a card's name is a key"),
        ("a\nb\n", "holdem", "game is holdem"),
        ("a\nb\n", "--jokers 1", "jokers is 1"),
        ("a\nb\n", "--cards As", "cards and deck exclude"),
        (
            "a\nb\n",
            "--dead a,b",
            "dead has \"a,b\", but the deck has no such card",
        ),
        (
            "a\nb\n",
            "--give deck=A|a",
            "\"a\" is given to deck, but is already given",
        ),
        (
            "a\nb\n",
            "--range deck=AA",
            "ranges need a deck of standard cards",
        ),
        (
            "As\nKs\n",
            "--condition hcp(deck)",
            "use count, as in count(deck, ",
        ),
        (
            "As\nKs\n",
            "--average count(deck,\"spades\")",
            "\"spades\" fits no card",
        ),
        (
            "13 a\n39 b\n",
            "--hand north=13 --hand east=13 --hand south=13 --hand west=13 --format pbn",
            "only for bridge",
        ),
    ] {
        assert_fails(&mut deal_from(file, flags), 2, message);
    }
    assert_fails(&mut deal_from(b"1 a\n1 Gr\xf6\xdfe\n", ""), 2, "line 2");
    assert_fails(&mut yates("deal --deck 6"), 2, "write --decks 6");
}

#[test]
fn a_bad_range_is_refused_by_its_hand_or_value() {
    let ranges = (1..=9).map(|player| format!(" --range p{player}=JJ+"));
    let nine_of_sixteen_cards = format!("--players 9{}", String::from_iter(ranges));
    for (flags, message) in [
        ("--range p3=AA", "there is no hand \"p3\""),
        ("--range board=AA", "board holds 5"),
        (
            "--range p1=AA --give p1=Kd",
            "p1 has both given cards and a range",
        ),
        ("--range p1=AA --range P1=KK", "p1 has two ranges"),
        (
            "--range p1=AhKh --dead Ah",
            "the range of p1: \"AhKh\" has no pair left",
        ),
        ("--range p1=AA:0.5", "\"AA:0.5\" is not a range"),
        ("--range p1=T9s+", "write AKs-T9s"),
        ("--range p1=", "the range is empty"),
        ("--range p1=AA --decks 2", "no doubled cards"),
        ("--range p1=AA --jokers 1", "no jokers"),
        (&nine_of_sixteen_cards, "the ranges always share a card"),
        ("--range QQ+", "expected a hand's name and ="),
        (
            "--players 3 --range p1=AA --range p2=AA --range p3=AA",
            "the ranges always share a card",
        ),
    ] {
        assert_fails(&mut yates(&format!("deal holdem {flags}")), 2, message);
    }
    let (_, said) = both_of(&mut yates("deal holdem --range p1=54s+ --end 9 --literal"));
    assert!(
        said.contains("54s+ is only 54s") && said.contains("clashes between the ranges count"),
        "{said}"
    );
}

const ODD_DECK: &str = "1 =1+1\n1 'Tis\n1 a,b\n1 c\\d\n1 @x\n1 \u{202e}e\n1 As\n1 7\n";

#[test]
fn names_stay_text_in_every_format() {
    let written = |format: &str| {
        let mut command = deal_from(
            ODD_DECK,
            "--literal --hand a=2 --hand b=1 --hand c=2 --hand d=3 --format",
        );
        let gifts = ["a==1+1|@x", "b='Tis", "c=c\\d|a,b", "d=\u{202e}e|As|7"];
        bytes_of(
            command
                .arg(format)
                .args(gifts.map(|gift| format!("--give={gift}"))),
        )
    };
    let text = |format| String::from_utf8(written(format)).unwrap();
    assert_eq!(
        text("csv"),
        "index,a,b,c,d\n0,'=1+1|@x,''Tis,\"c\\d|a,b\",\u{202e}e|As|7\n"
    );
    let deal: Value = serde_json::from_str(&text("jsonl")).unwrap();
    assert_eq!(deal["hands"]["c"], serde_json::json!(["c\\d", "a,b"]));
    assert_eq!(
        text("text"),
        "Deal 0\na  =1+1 | @x\nb  'Tis\nc  c\\d | a,b\nd  \\u{202e}e | As | 7\n"
    );
    assert_eq!(written("raw"), [0, 4, 1, 3, 2, 5, 6, 7]);
}

#[test]
fn an_audit_passes_fair_deals_of_named_cards_and_fails_rigged_ones() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("deck"),
        format!("{ODD_DECK}9 Sol Ring\n5 2 3\n"),
    )
    .unwrap();
    let run = |arguments: String| yates(&arguments).current_dir(&folder).output().unwrap();
    let rigged = "--condition count(a,\"As\")==0||count(b,\"7\")==0&&count(b,\"@x\")==0";
    for (hands, file, known) in [
        ("--hand a=11 --hand b=11", "rows.csv", ""),
        ("--hand a=11 --hand b=11", "rows.csv", "--deck deck"),
        ("--hand a=5 --hand b=4", "rows.csv", "--deck deck"),
        ("--hand a=5 --hand b=4", "rows.npy", "--deck deck"),
    ] {
        for (condition, status) in [("", 0), (rigged, 1)] {
            assert!(
                run(format!(
                    "deal --deck deck --literal --seed 1 -n 2e4 {hands} {condition} -o {file}"
                ))
                .status
                .success()
            );
            let audit = run(format!("audit --input {file} {known}"));
            assert_eq!(
                audit.status.code(),
                Some(status),
                "{hands} {file} {known}: {audit:?}"
            );
        }
    }
    assert_fails(
        yates("audit --input rows.csv").current_dir(&folder),
        2,
        "give --deck",
    );
}
