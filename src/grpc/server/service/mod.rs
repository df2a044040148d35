//! The shuffle service, as tonic generates it. Its messages pass tonic as bytes, so that workers decode and encode.

mod caps;
mod codec;
mod deal;
mod entry_limits;
mod permute;
mod preface;
mod readable;
mod rows;
mod run;
mod start;
mod tally;
#[cfg(test)]
mod tests;
mod window;

use futures_util::stream::{BoxStream, StreamExt, TryStreamExt};
use hyper::body::Bytes;
use tonic::{Request, Response, Status};

pub(super) use self::codec::PassThrough;
use self::codec::Replies;
pub(super) use self::generated::shuffle_service_server::{
    SERVICE_NAME, ShuffleService, ShuffleServiceServer,
};
use self::start::{Delivery, decode, start};
use super::failure::Failure;
use crate::grpc::proto::{DealRequest, PermuteRequest, TallyRequest};

/// `build.rs` gives it bytes in place of the proto's messages.
mod generated {
    include!(concat!(env!("OUT_DIR"), "/server/yates.v1.rs"));
}

type Responses = BoxStream<'static, Result<Bytes, Status>>;

pub(super) const METHODS: [&str; 3] = ["Permute", "Deal", "Tally"];

pub(super) struct Shuffler;

#[tonic::async_trait]
impl ShuffleService for Shuffler {
    type PermuteStream = Responses;
    type DealStream = Responses;
    type TallyStream = Responses;

    async fn permute(&self, request: Request<Bytes>) -> Result<Response<Responses>, Status> {
        let decode = |bytes| {
            decode(bytes, |message: &PermuteRequest| {
                Delivery::of_rows(message.encoding)
            })
        };
        let replies = start(request, decode, permute::begin).await;
        respond(replies, Failure::into_status)
    }

    async fn deal(&self, request: Request<Bytes>) -> Result<Response<Responses>, Status> {
        let decode = |bytes| {
            decode(bytes, |message: &DealRequest| {
                Delivery::of_rows(message.encoding)
            })
        };
        let replies = start(request, decode, deal::begin).await;
        respond(replies, Failure::into_status)
    }

    async fn tally(&self, request: Request<Bytes>) -> Result<Response<Responses>, Status> {
        let decode = |bytes| {
            decode(bytes, |message: &TallyRequest| {
                Ok(Delivery::of_totals(message.last_only))
            })
        };
        let replies = start(request, decode, tally::begin).await;
        respond(replies, Failure::into_tally_status)
    }
}

fn respond(
    replies: Result<Replies, Failure>,
    status_of: fn(Failure) -> Status,
) -> Result<Response<Responses>, Status> {
    let responses = replies.map_err(status_of)?.map_err(status_of);
    Ok(Response::new(responses.boxed()))
}
