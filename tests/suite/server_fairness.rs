//! Costly calls neither stop a stream nor run on the connections' threads.

use tokio::task::JoinSet;
use tonic::Code;
use yates::grpc::proto::{DealRequest, FrequencySpec, TallyRequest};

use crate::process::{Server, packed};
use crate::server_limits::code_of;
use crate::support::{PATIENCE, collect};

fn bridge(count: u64) -> DealRequest {
    let mut request = DealRequest::default();
    request.game = "bridge".into();
    request.seed = Some(1);
    request.count = Some(count);
    request
}

/// It deals nothing, but has 2,000 terms to compile.
fn costly_deal() -> DealRequest {
    let mut request = bridge(0);
    request.condition = ["cccc(north)"; 2000].join("+");
    request
}

/// A tally with some ten thousand cells.
pub fn many_cells(count: u64) -> TallyRequest {
    let mut frequency = FrequencySpec::default();
    frequency.expressions = vec!["cccc(north), hcp(south) * 4 + aces(east)".into()];
    let mut request = TallyRequest::default();
    request.deals = Some(bridge(count));
    request.frequencies = vec![frequency];
    request
}

#[tokio::test]
async fn a_stream_goes_on_beside_clients_that_repeat_a_costly_request() {
    let server = Server::start("--threads 1 --log-level off");
    let mut rivals = JoinSet::new();
    for _ in 0..16 {
        let mut stub = server.stub().await;
        rivals.spawn(async move { while collect(stub.deal(costly_deal()).await).await.is_ok() {} });
    }
    let stream = code_of(&server, packed(52, 300_000));
    assert_eq!(tokio::time::timeout(PATIENCE, stream).await, Ok(Code::Ok));
    assert!(rivals.try_join_next().is_none(), "a rival has failed");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn the_workers_add_and_encode_a_tally() {
    let server = Server::start("");
    let response = server.stub().await.tally(many_cells(3_000_000)).await;
    let tally = collect(response).await.unwrap().pop().unwrap();
    assert!(tally.frequencies[0].cells.len() > 10_000);
    let of_workers = server.process.cpu_ticks_of("yates-worker");
    let of_connections = server.process.cpu_ticks_of("tokio");
    assert!(
        of_connections < of_workers / 3,
        "{of_connections} against {of_workers}"
    );
}
