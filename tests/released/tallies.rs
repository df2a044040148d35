//! Tallies in the library and the client, as the second release has them.

use std::collections::BTreeMap;

use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::proto::{DealRequest, FrequencySpec, TallyRequest, TallyResponse};
use yates::grpc::{Client, Code, Messages, Status};
use yates::{Average, Counter, Deals, Error, Frequency, Tally, TallyBuilder};

use crate::process::Server;

const CONDITION: &str = "points = hcp(south) condition points >= 15";

/// Of the first 1,000 matches with seed 1.
const TRIED: u64 = 7145;
const SUM: i128 = 16787;
const SUM_OF_SQUARES: u128 = 285157;
const WITHOUT_AN_ACE: u64 = 462;

#[test]
fn a_tally_in_the_library() -> Result<(), Error> {
    let deals = Deals::builder("bridge").seed(1).build()?;
    let builder: TallyBuilder = deals.search(CONDITION)?.tally();
    let counter: Counter = builder.clone().average("points").frequency(["aces(north)"]).build()?;
    assert!(counter.warnings().is_empty());
    let whole: Tally = counter.clone().run(0, Some(1000), None)?;
    let mut joined = counter.run(0, None, Some(99))?;
    joined.add(&counter.run(99, None, Some(TRIED))?)?;
    assert_eq!(joined, whole);
    assert!(joined.add(&Tally::default()).is_err());

    let Tally { tried, matched, averages, frequencies, .. } = whole;
    assert_eq!((tried, matched), (TRIED, 1000));
    let Average { expression, count, sum, sum_of_squares, .. } = averages[0].clone();
    assert_eq!((expression.as_str(), count, sum, sum_of_squares), ("points", 1000, SUM, SUM_OF_SQUARES));
    assert_eq!(averages[0].mean(), Some(SUM as f64 / 1000.0));
    assert_eq!(Average::default().standard_error(), None);
    let Frequency { expressions, cells, .. } = frequencies[0].clone();
    let cells: BTreeMap<Vec<i32>, u64> = cells;
    assert_eq!((expressions, cells[&vec![0]]), (vec!["aces(north)".to_owned()], WITHOUT_AN_ACE));

    let pairs = deals.tally().frequency(vec![String::from("1"), String::from("2")]).build()?;
    assert_eq!(pairs.run(0, Some(9), None)?.frequencies[0].cells[&vec![1, 2]], 9);
    Ok(())
}

#[tokio::test]
async fn a_tally_from_a_server() {
    let server = Server::start("--max-tries 1e6 --max-memory 512MiB --log-format json");
    let mut deals = DealRequest::default();
    deals.game = "bridge".into();
    deals.seed = Some(1);
    deals.count = Some(1000);
    deals.condition = CONDITION.into();
    let mut frequency = FrequencySpec::default();
    frequency.expressions.push("aces(north)".into());
    let mut request = TallyRequest::default();
    request.deals = Some(deals);
    request.averages.push("points".into());
    request.frequencies.push(frequency);

    let mut messages: Messages<TallyRequest> = Client::builder(server.url()).build().unwrap().tally(request);
    let mut last = TallyResponse::default();
    while let Some(message) = messages.message().await.unwrap() {
        last = message;
    }
    assert_eq!((last.seed(), last.tried(), last.matched(), last.next_start()), (1, TRIED, 1000, TRIED));
    assert_eq!(last.averages[0].sum, SUM.to_string());
    assert_eq!(last.averages[0].sum_of_squares, SUM_OF_SQUARES.to_string());
    let cell = &last.frequencies[0].cells[0];
    assert_eq!((&cell.values[..], cell.count), (&[0][..], WITHOUT_AN_ACE));

    let mut stub = ShuffleServiceClient::connect(server.url()).await.unwrap();
    let refusal: Status = stub.tally(TallyRequest::default()).await.unwrap_err();
    assert_eq!(refusal.code(), Code::InvalidArgument);
    assert_eq!(refusal.code(), yates::grpc::tonic::Code::InvalidArgument);
}
