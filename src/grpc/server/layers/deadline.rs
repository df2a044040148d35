//! Ending a call at its deadline, or at the server's end. tonic's own timeout covers only the headers.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use axum::Extension;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use futures_util::future::{BoxFuture, OptionFuture};
use hyper::body::Frame;
use tokio::time::{Instant, sleep_until};
use tonic::Status;

use crate::grpc::server::call::{Call, shutting_down};
use crate::grpc::server::connection::StallTimer;
use crate::grpc::server::failure::Failure;

/// A watch of health has no `Call`. It must say that the server is going before it ends, so it sees to that itself.
pub(crate) async fn enforce(
    call: Option<Extension<Arc<Call>>>,
    request: Request,
    next: Next,
) -> Result<Response, Failure> {
    let timeout = request.headers().get("grpc-timeout");
    let timeout = timeout.and_then(|value| parse_timeout(value.to_str().ok()?));
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    if deadline.is_none() && call.is_none() {
        return Ok(next.run(request).await);
    }
    StallTimer::set_deadline(deadline);
    let ending = OptionFuture::from(call.map(|call| call.state.ending.clone().cancelled_owned()));
    let deadline = OptionFuture::from(deadline.map(sleep_until));
    let mut end: BoxFuture<_> = Box::pin(async move {
        tokio::select! {
            biased;
            Some(()) = ending => shutting_down(),
            Some(()) = deadline => Status::deadline_exceeded("the deadline passed before all was sent"),
        }
    });
    let response = tokio::select! {
        biased;
        status = &mut end => return Err(status.into()),
        response = next.run(request) => response,
    };
    Ok(response.map(|body| Body::new(BodyUntil { body, end })))
}

/// Each frame of the body is whole messages, so a status can follow any of them.
struct BodyUntil {
    body: Body,
    end: BoxFuture<'static, Status>,
}

impl HttpBody for BodyUntil {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Self::Error>>> {
        let Poll::Ready(status) = self.end.as_mut().poll(context) else {
            return Pin::new(&mut self.body).poll_frame(context);
        };
        let mut trailers = HeaderMap::new();
        status.add_header(&mut trailers).map_err(axum::Error::new)?;
        Poll::Ready(Some(Ok(Frame::trailers(trailers))))
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}

fn parse_timeout(header: &str) -> Option<Duration> {
    let (amount, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(amount.parse().ok()?)
}
