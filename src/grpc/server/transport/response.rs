//! Replies as the frames of a response. The connection pulls them, so there is no producer that could be
//! lost, and the status is OK only after the last one.

use std::convert::Infallible;
use std::sync::Arc;

use http_body_util::StreamBody;
use hyper::HeaderMap;
use hyper::body::{Bytes, Frame};
use tonic::Status;
use tonic::body::Body;

use super::body::UNTRACKED_BYTES;
use super::request::PREFIX_BYTES;
use crate::grpc::server::admission::call::Call;
use crate::grpc::server::service::{Replies, Reply};

struct Sender {
    call: Arc<Call>,
    /// Absent while they are at work on the next one, and after the last.
    replies: Option<Box<dyn Replies>>,
    /// The last reply's payload, and whether it is yet to be sent. `WatchedBody` asks for no frame until
    /// the connection has dropped the one before, so this is then the only handle, and the buffer is reused.
    payload: Option<Bytes>,
    payload_is_due: bool,
}

pub(super) fn body_of(replies: Box<dyn Replies>, call: Arc<Call>) -> Body {
    let sender = Sender {
        call,
        replies: Some(replies),
        payload: None,
        payload_is_due: false,
    };
    let frames = futures_util::stream::unfold(Some(sender), async |sender| {
        let mut sender = sender?;
        let (frame, sender) = match sender.next_data().await {
            Ok(Some(data)) => (Frame::data(data), Some(sender)),
            Ok(None) => (trailers(&Status::ok("")), None),
            Err(status) => (trailers(&status), None),
        };
        Some((Ok::<_, Infallible>(frame), sender))
    });
    Body::new(StreamBody::new(frames))
}

fn trailers(status: &Status) -> Frame<Bytes> {
    let mut trailers = HeaderMap::new();
    status
        .add_header(&mut trailers)
        .expect("a status's message and details are encoded for a header");
    Frame::trailers(trailers)
}

impl Sender {
    async fn next_data(&mut self) -> Result<Option<Bytes>, Status> {
        if std::mem::take(&mut self.payload_is_due) {
            return Ok(self.payload.clone());
        }
        let spent = self.payload.take().map(Vec::from);
        let replies = self.replies.take().expect("no frame follows the status");
        let reply = self
            .call
            .unless_over(replies.next(spent, &self.call))
            .await??;
        let Some(Reply {
            fields,
            payload,
            rows,
            rest,
        }) = reply
        else {
            return Ok(None);
        };
        self.replies = Some(rest);
        self.call.record.note_rows(rows);

        let mut head = Vec::with_capacity(PREFIX_BYTES + fields.len());
        head.push(0);
        head.extend(((fields.len() + payload.len()) as u32).to_be_bytes());
        head.extend(fields);
        // Nobody waits for a small frame to be written, so it must not hold on to a large buffer.
        self.payload_is_due = payload.len() > UNTRACKED_BYTES;
        if !self.payload_is_due {
            head.extend(&payload);
        }
        self.payload = Some(payload.into());
        Ok(Some(head.into()))
    }
}
