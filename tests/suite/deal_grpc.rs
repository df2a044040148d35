use tonic::{Code, Status};
use yates::grpc::proto::{DealRequest, DealResponse, Encoding, HandSpec};

use crate::process::Server;
use crate::support::{Hands, cases, collect, names};

pub async fn messages(server: &Server, request: DealRequest) -> Result<Vec<DealResponse>, Status> {
    collect(server.stub().await.deal(request).await).await
}

pub fn hands_in(message: DealResponse) -> Vec<Hands> {
    let Some(packed) = message.packed else {
        let hands = |deal: yates::grpc::proto::DealtHands| {
            deal.hands
                .into_iter()
                .map(|hand| (hand.name, hand.cards))
                .collect()
        };
        return message.deals.into_iter().map(hands).collect();
    };
    assert_eq!(
        (packed.item_bytes, packed.data.len() as u32),
        (1, message.count * packed.row_length)
    );
    let hands = |mut row: &[u8]| {
        message
            .hands
            .iter()
            .map(|hand| {
                (
                    hand.name.clone(),
                    names(row.split_off(..hand.size as usize).unwrap()),
                )
            })
            .collect()
    };
    packed
        .data
        .chunks(packed.row_length as usize)
        .map(hands)
        .collect()
}

#[tokio::test]
async fn known_answers_in_both_encodings() {
    let server = Server::start("");
    for case in cases("deal") {
        for encoding in [Encoding::Readable, Encoding::Packed] {
            let mut request = DealRequest::default();
            request.game = case.text("game");
            request.dead = case.text("dead");
            request.give = case.give().collect();
            request.seed = case.number("seed");
            request.count = case.number("count");
            [request.stream, request.start] =
                ["stream", "start"].map(|field| case.number(field).unwrap_or(0));
            [request.players, request.decks, request.jokers] =
                ["players", "decks", "jokers"].map(|field| case.number(field).unwrap_or(0));
            (request.algorithm, request.key, request.salt) = case.secrecy();
            request.set_encoding(encoding);
            let indexes = request.start..request.start + request.count.unwrap_or(1);
            let messages = messages(&server, request).await.unwrap();
            assert_eq!(messages.last().unwrap().next_start, Some(indexes.end));
            if encoding == Encoding::Readable {
                assert!(
                    messages
                        .iter()
                        .flat_map(|message| &message.deals)
                        .map(|deal| deal.index.unwrap())
                        .eq(indexes)
                );
            }
            case.assert_deals(messages.into_iter().flat_map(hands_in));
        }
    }
}

#[tokio::test]
async fn an_empty_request_deals_one_deck() {
    let messages = messages(&Server::start(""), DealRequest::default())
        .await
        .unwrap();
    let deals: Vec<_> = messages.into_iter().flat_map(hands_in).collect();
    assert_eq!((deals.len(), deals[0]["deck"].split(' ').count()), (1, 52));
}

#[tokio::test]
async fn the_largest_deal_fits_the_smallest_message_limit() {
    let mut request = DealRequest::default();
    request.decks = 1000;
    request.jokers = 48;
    request.count = Some(3);
    for number in 0..1000 {
        let mut hand = HandSpec::default();
        hand.name = format!("h{number:063}");
        hand.size = 100;
        request.hands.push(hand);
    }
    let messages = messages(&Server::start(""), request).await.unwrap();
    assert!(
        messages
            .iter()
            .all(|message| prost::Message::encoded_len(message) < 1 << 20)
    );
    assert_eq!(messages.iter().map(|message| message.count).sum::<u32>(), 3);
}

#[tokio::test]
async fn bad_input_is_refused_briefly_however_long_it_is() {
    let server = Server::start("");
    for (dead, message) in [
        ("As As".into(), "As is dead"),
        ("?".repeat(100_000), "'?' is neither"),
        ("X".repeat(2 << 20), "bytes long"),
    ] {
        let mut request = DealRequest::default();
        request.dead = dead;
        let status = messages(&server, request).await.unwrap_err();
        assert!(
            status.code() == Code::InvalidArgument && status.message().contains(message),
            "{status}"
        );
    }
}

#[tokio::test]
async fn a_refusal_names_the_field_as_it_was_sent() {
    use tonic_types::StatusExt;
    use yates::grpc::proto::{FrequencySpec, TallyRequest};

    let server = Server::start("--max-tries 99");
    let field_of = |status: Status| {
        status
            .get_details_bad_request()
            .unwrap()
            .field_violations
            .remove(0)
            .field
    };
    type Fault = fn(&mut DealRequest);
    let faults: [(Fault, &str); 7] = [
        (|deals| deals.players = 30, "players"),
        (|deals| deals.cards = "As Kd".into(), "cards"),
        (
            |deals| deals.dead = "AKQJT98765432.AKQJT98765432.AKQJT98765432.AKQJT".into(),
            "dead",
        ),
        (|deals| (deals.decks, deals.jokers) = (1000, 50), "jokers"),
        (|deals| deals.condition = "1 +".into(), "condition"),
        (|deals| deals.key = "x".into(), "key"),
        (|deals| deals.count = Some(100), "count"),
    ];
    let mut valid = TallyRequest::default();
    let deals = valid.deals.insert(DealRequest::default());
    deals.game = "holdem".into();
    deals.count = Some(1);
    let refusal_of = async |tally| field_of(server.stub().await.tally(tally).await.unwrap_err());
    for (fault, field) in faults {
        let mut tally = valid.clone();
        fault(tally.deals.as_mut().unwrap());
        assert_eq!(
            field_of(
                messages(&server, tally.deals.clone().unwrap())
                    .await
                    .unwrap_err()
            ),
            field
        );
        assert_eq!(refusal_of(tally).await, format!("deals.{field}"));
    }
    assert_eq!(refusal_of(TallyRequest::default()).await, "deals.count");
    let mut tally = valid.clone();
    tally.averages = vec!["1".into(), "1 +".into()];
    assert_eq!(refusal_of(tally).await, "averages");
    valid.frequencies = vec![FrequencySpec::default()];
    valid.frequencies[0].expressions.push("1 +".into());
    assert_eq!(refusal_of(valid).await, "frequencies");
}
