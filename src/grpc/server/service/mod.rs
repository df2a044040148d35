//! The shuffle service, as tonic generates it. Its messages pass tonic as bytes, so that workers decode and encode.

mod caps;
mod codec;
mod deal;
mod permute;
mod preface;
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
use self::codec::Reply;
pub(super) use self::generated::shuffle_service_server::{
    SERVICE_NAME, ShuffleService, ShuffleServiceServer,
};
use self::start::{decode, start};
use super::failure::Failure;
use crate::grpc::proto::{
    DealRequest, DealResponse, PermuteRequest, PermuteResponse, TallyRequest, TallyResponse,
};

/// `build.rs` gives it the types below in place of the proto's messages.
mod generated {
    include!(concat!(env!("OUT_DIR"), "/server/yates.v1.rs"));
}

pub(super) type PermuteReply = Reply<PermuteResponse>;
pub(super) type DealReply = Reply<DealResponse>;
pub(super) type TallyReply = Reply<TallyResponse>;

pub(super) const METHODS: [&str; 3] = ["Permute", "Deal", "Tally"];

pub(super) struct Shuffler;

#[tonic::async_trait]
impl ShuffleService for Shuffler {
    type PermuteStream = BoxStream<'static, Result<PermuteReply, Status>>;
    type DealStream = BoxStream<'static, Result<DealReply, Status>>;
    type TallyStream = BoxStream<'static, Result<TallyReply, Status>>;

    async fn permute(
        &self,
        request: Request<Bytes>,
    ) -> Result<Response<Self::PermuteStream>, Status> {
        let decode = |bytes| decode(bytes, |message: &PermuteRequest| message.encoding);
        let replies = start(request, decode, permute::begin).await;
        respond(replies, Failure::into_status)
    }

    async fn deal(&self, request: Request<Bytes>) -> Result<Response<Self::DealStream>, Status> {
        let decode = |bytes| decode(bytes, |message: &DealRequest| message.encoding);
        let replies = start(request, decode, deal::begin).await;
        respond(replies, Failure::into_status)
    }

    async fn tally(&self, request: Request<Bytes>) -> Result<Response<Self::TallyStream>, Status> {
        let decode = |bytes| decode(bytes, |_: &TallyRequest| 0);
        let replies = start(request, decode, tally::begin).await;
        respond(replies, Failure::into_tally_status)
    }
}

fn respond<T: 'static>(
    replies: Result<BoxStream<'static, Result<T, Failure>>, Failure>,
    status_of: fn(Failure) -> Status,
) -> Result<Response<BoxStream<'static, Result<T, Status>>>, Status> {
    Ok(Response::new(
        replies.map_err(status_of)?.map_err(status_of).boxed(),
    ))
}
