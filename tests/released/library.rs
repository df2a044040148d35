//! Every public item of the released library, used as its users would.

use std::collections::HashSet;
use std::fmt::Debug;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::Duration;

use yates::grpc::proto::shuffle_service_client::ShuffleServiceClient;
use yates::grpc::proto::shuffle_service_server::{ShuffleService, ShuffleServiceServer};
use yates::grpc::proto::{Algorithm, DealRequest, DealResponse, Encoding, PermuteRequest, PermuteResponse};
use yates::grpc::{Client, ClientBuilder, Messages, Resumable};
use yates::{
    Card, Deals, DealsBuilder, Error, Hand, Item, Matches, Permutations, PermutationsBuilder, Rank, Search,
    Suit,
};

use crate::process::Server;

fn is_a_plain_value<T: Clone + Debug + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static>(_: &T) {}

fn filled<T: Item + Default>(rows: &Permutations, start: u64) -> Result<Vec<T>, Error> {
    let mut out = vec![T::default(); rows.row_len()];
    rows.fill(start, &mut out).map(|()| out)
}

#[test]
fn permutations() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let builder: PermutationsBuilder =
        Permutations::builder(5).seed(None).seed(1).stream(0).take(None).first(0);
    is_a_plain_value(&builder);
    let rows: Permutations = builder.clone().build()?;
    is_a_plain_value(&rows);
    let (seed, row): (u64, Vec<u32>) = (rows.seed(), rows.row(2));
    assert_eq!((seed, row), (1, vec![0, 3, 2, 1, 4]));
    assert_eq!(
        (filled::<u8>(&rows, 1)?, filled::<i64>(&rows, 1)?),
        (vec![3, 0, 4, 2, 1], vec![3, 0, 4, 2, 1])
    );
    assert_eq!(filled::<usize>(&builder.clone().take(2).first(1).build()?, 0)?, [5, 2]);
    let mut later = rows.rows(1..3);
    assert_eq!(std::thread::spawn(move || later.next()).join().unwrap(), Some(vec![3, 0, 4, 2, 1]));
    assert_eq!(Permutations::builder(6).strata("aaabbb".chars()).seed(9).build()?.row(0), [1, 2, 0, 4, 5, 3]);

    let error = builder.take(6).build().unwrap_err();
    assert!(
        matches!(error.clone(), Error::Invalid { field: "take", message, .. } if message == error.to_string())
    );
    assert_ne!(error, Error::Internal(String::new()));
    Ok(())
}

#[test]
fn cards_and_deals() -> Result<(), Error> {
    const TEN: Card = Card::new(Rank::Ten, Suit::Hearts);
    assert_eq!(("10♥".parse(), TEN.code(), Card::from_code(52)), (Ok(TEN), 34, Some(Card::JOKER)));
    assert_eq!(
        (TEN.rank(), TEN.suit(), format!("{TEN} {TEN:?}")),
        (Some(Rank::Ten), Some(Suit::Hearts), "Th Th".into())
    );
    assert!(Rank::Two < Rank::Ace && Suit::Clubs < Suit::Spades && HashSet::from([TEN]).contains(&TEN));

    let builder: DealsBuilder = Deals::builder("holdem").seed(3).stream(0).players(3).decks(None).jokers(0);
    is_a_plain_value(&builder);
    let deals: Deals = builder.give("p1", "AhAd").give("board", "Kd 2c 7s").dead("9c").build()?;
    is_a_plain_value(&deals);
    let p2: &Hand = &deals.hands()[1];
    let places: Range<usize> = p2.places();
    assert_eq!(
        (deals.seed(), p2.name(), format!("{:?}", &deals.deal(0)[places])),
        (3, "p2", "[2s, 6h]".into())
    );
    let mut codes = vec![0u8; deals.row_len()];
    deals.fill(0, &mut codes)?;
    assert_eq!(codes[..4], [50, 49, 3, 18]);
    assert_eq!(
        Deals::builder(String::from("deck")).cards("As Kd Qh").hand("a", 2).seed(1).build()?.row_len(),
        2
    );
    assert!(DealsBuilder::default().build().is_err());
    Ok(())
}

#[test]
fn searches() -> Result<(), Error> {
    let deals = Deals::builder("bridge").seed(42).build()?;
    let search: Search = deals.search("hcp(north) >= 22")?;
    is_a_plain_value(&search);
    let mut all = Matches::default();
    for batch in search.matches(0, Some(3), None)? {
        let Matches { indexes, codes, next_start, .. } = batch?;
        all.indexes.extend(indexes);
        all.codes.extend(codes);
        all.next_start = next_start;
    }
    assert_eq!((&all.indexes[..], all.codes.len(), all.next_start), (&[10, 62, 725][..], 156, 726));
    let last = deals.search("0")?.matches(u64::MAX - 9, None, None)?.last();
    assert!(matches!(last, Some(Err(Error::NoMatch { from, tried: 9, .. })) if from == u64::MAX - 9));
    Ok(())
}

async fn first<R: Resumable>(mut messages: Messages<R>) -> R::Response {
    messages.message().await.unwrap().unwrap()
}

#[tokio::test]
async fn the_client() {
    let server = Server::start("");
    let builder: ClientBuilder = Client::builder(server.url()).token(None).ca_certificate(None);
    let client: Client = builder.retry_for(Duration::from_secs(5)).build().unwrap();
    let mut request = PermuteRequest::default();
    (request.size, request.seed, request.count) = (5, Some(1), Some(1));
    request.set_algorithm(Algorithm::XoshiroV1);
    let response = tokio::spawn(first(client.clone().permute(request.clone()))).await.unwrap();
    assert_eq!(
        (response.seed(), response.start(), &response.permutations[0].values),
        (1, 0, &vec![4, 1, 2, 0, 3])
    );
    request.set_encoding(Encoding::Packed);
    let mut stub = ShuffleServiceClient::connect(server.url()).await.unwrap();
    let response = stub.permute(request).await.unwrap().into_inner().message().await.unwrap().unwrap();
    assert_eq!(response.packed.unwrap().data[..], [4, 1, 2, 0, 3]);

    let mut request = DealRequest::default();
    (request.game, request.seed) = ("holdem".into(), Some(3));
    request.give.insert("p1".into(), "AhAd".into());
    assert_eq!(first(client.deal(request)).await.deals[0].hands[0].cards, "Ah Ad");
    assert_eq!(
        tonic::Status::from(Deals::builder("whist").build().unwrap_err()).code(),
        tonic::Code::InvalidArgument
    );
}

/// A stand-in for the server, as users write for their own tests.
struct Empty;

type Answer<M> = Result<tonic::Response<tokio_stream::Empty<Result<M, tonic::Status>>>, tonic::Status>;

#[tonic::async_trait]
impl ShuffleService for Empty {
    type PermuteStream = tokio_stream::Empty<Result<PermuteResponse, tonic::Status>>;
    type DealStream = tokio_stream::Empty<Result<DealResponse, tonic::Status>>;

    async fn permute(&self, _: tonic::Request<PermuteRequest>) -> Answer<PermuteResponse> {
        Ok(tonic::Response::new(tokio_stream::empty()))
    }

    async fn deal(&self, _: tonic::Request<DealRequest>) -> Answer<DealResponse> {
        Ok(tonic::Response::new(tokio_stream::empty()))
    }
}

#[tokio::test]
async fn a_service_of_ones_own() {
    let mut stub = ShuffleServiceClient::new(ShuffleServiceServer::new(Empty));
    assert_eq!(stub.deal(DealRequest::default()).await.unwrap().into_inner().message().await.unwrap(), None);
}
