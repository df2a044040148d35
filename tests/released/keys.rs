//! Keys and secret rows in the library and the client, as the second release has them.

use yates::grpc::Client;
use yates::grpc::proto::{Algorithm, DealRequest, PermuteRequest};
use yates::{Deals, DealsBuilder, Error, Format, Key, Keyed, Permutations, PermutationsBuilder, Seeded};

use crate::process::Server;

pub const KEY: &str = "yates-secret-000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";
pub const COMMITMENT: &str = "630dcd2966c4336691125448bbb25b4ff412a49c732db2c8abc1b8581bd710dd";

const ROW: [u32; 5] = [1, 2, 0, 3, 4];
const HAND: &str = "8h 4s";

fn first_row<F: Format>(rows: &Permutations<F>) -> Vec<u32> {
    rows.row(0)
}

#[test]
fn a_key_reads_back_and_hides_itself() -> Result<(), Error> {
    let key: Key = KEY.parse()?;
    let text: String = key.reveal();
    assert_eq!((key.commitment(), text.as_str()), (COMMITMENT, KEY));
    assert!(!format!("{key:?}").contains("0001020304"));
    assert_ne!(Key::draw()?.commitment(), COMMITMENT);
    assert!(matches!(COMMITMENT.parse::<Key>(), Err(Error::Invalid { field: "key", .. })));
    Ok(())
}

#[test]
fn secret_permutations() -> Result<(), Error> {
    let builder: PermutationsBuilder<Keyed> = Permutations::builder(5).key(KEY.parse()?).salt("42").stream(1);
    let rows: Permutations<Keyed> = builder.build()?;
    let mut filled = [0u32; 5];
    rows.fill(0, &mut filled)?;
    assert_eq!((first_row(&rows), filled), (ROW.to_vec(), ROW));
    assert_eq!(rows.rows(0..1).next(), Some(ROW.to_vec()));
    assert_eq!(rows.commitment(), COMMITMENT);

    let stuck: Permutations<Seeded> = Permutations::builder(2).strata(["a", "b"]).literal(true).build()?;
    let warnings: &[String] = stuck.warnings();
    assert_eq!((first_row(&stuck), warnings.len()), (vec![0, 1], 1));
    Ok(())
}

#[test]
fn secret_deals() -> Result<(), Error> {
    let builder: DealsBuilder<Keyed> = Deals::builder("holdem").key(KEY.parse()?).salt(String::from("42"));
    let deals: Deals<Keyed> = builder.build()?;
    let deal = deals.deal(0);
    assert_eq!(format!("{} {}", deal[0], deal[1]), HAND);
    assert_eq!((deals.commitment(), deals.warnings().len()), (COMMITMENT, 0));

    let search = deals.search("range(p1, \"QQ+\")")?;
    assert!(search.warnings().is_empty());
    let batches = search.matches(0, Some(2), None)?.collect::<Result<Vec<_>, _>>()?;
    assert_eq!(Vec::from_iter(batches.into_iter().flat_map(|batch| batch.indexes)), [16, 93]);
    Ok(())
}

#[test]
fn running_out_of_memory_can_be_matched() {
    let error = Permutations::builder(0).build().unwrap_err();
    assert!(!matches!(error, Error::OutOfMemory { bytes: 0.., .. }));
}

#[tokio::test]
async fn secret_rows_from_a_server() {
    let server = Server::start("");
    let client = Client::builder(server.url()).build().unwrap();
    let mut request = PermuteRequest::default();
    request.size = 5;
    request.stream = 1;
    request.key = KEY.into();
    request.salt = "42".into();
    request.set_algorithm(Algorithm::Chacha20V2);
    let response = client.permute(request).message().await.unwrap().unwrap();
    assert_eq!(response.permutations[0].values, ROW);
    assert_eq!((response.seed, response.commitment.as_str()), (None, COMMITMENT));
    assert!(response.key.is_empty() && response.warnings.is_empty());

    let mut request = DealRequest::default();
    request.set_algorithm(Algorithm::Chacha20V2);
    let response = client.deal(request).message().await.unwrap().unwrap();
    assert_eq!(response.key.parse::<Key>().unwrap().commitment(), response.commitment);
}
