//! The messages of one call. tonic would copy each out of its frame, which is a fifth of what a client spends on
//! packed rows. Here a message that comes in one frame stays where the socket put it.

use bytes::{Buf, Bytes, BytesMut};
use http_body_util::BodyExt;
use tonic::body::Body;
use tonic::codegen::http::{HeaderMap, Response};
use tonic::{Code, Status};

use super::http_refusal::HttpRefusal;
use super::resume_state::check;
use crate::grpc::framing::{MAX_MESSAGE_BYTES, PREFIX_BYTES};

pub(super) struct Responses {
    body: Body,
    /// What is left of the last frame.
    unread: Bytes,
    /// The start of a message that spans frames.
    gathered: BytesMut,
}

impl Responses {
    pub fn new(response: Response<Body>) -> Result<Self, Status> {
        require_ok(response.headers())?;
        HttpRefusal::check(&response)?;
        Ok(Self {
            body: response.into_body(),
            unread: Bytes::new(),
            gathered: BytesMut::new(),
        })
    }

    /// `None` at the end, unless that has a status other than OK. Safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Status> {
        loop {
            if let Some(mut framed) = self.take_message()? {
                framed.advance(PREFIX_BYTES);
                return Ok(Some(framed));
            }
            let frame = self.body.frame().await.transpose()?;
            match frame.map(|frame| frame.into_data()) {
                Some(Ok(data)) => self.unread = data,
                Some(Err(frame)) => frame.trailers_ref().map_or(Ok(()), require_ok)?,
                None => return Ok(None),
            }
        }
    }

    /// The next message with its prefix. If that isn't whole yet, nothing is left unread.
    fn take_message(&mut self) -> Result<Option<Bytes>, Status> {
        if self.gathered.is_empty() {
            let len = framed_len(&self.unread)?;
            if len <= self.unread.len() {
                return Ok(Some(self.unread.split_to(len)));
            }
        }
        while let lacking @ 1.. = framed_len(&self.gathered)? - self.gathered.len() {
            if self.unread.is_empty() {
                return Ok(None);
            }
            let part = self.unread.split_to(lacking.min(self.unread.len()));
            self.gathered.reserve(lacking);
            self.gathered.extend_from_slice(&part);
        }
        Ok(Some(std::mem::take(&mut self.gathered).freeze()))
    }
}

/// Of the message that begins so, with its prefix. Until that is whole, it is the prefix's own.
fn framed_len(start: &[u8]) -> Result<usize, Status> {
    let Some(&[flag, len @ ..]) = start.first_chunk::<PREFIX_BYTES>() else {
        return Ok(PREFIX_BYTES);
    };
    let len = u32::from_be_bytes(len) as usize;
    check(flag == 0, "is compressed, which was not asked for")?;
    check(len <= MAX_MESSAGE_BYTES, "is longer than 1 GiB")?;
    Ok(PREFIX_BYTES + len)
}

fn require_ok(headers: &HeaderMap) -> Result<(), Status> {
    let failure = Status::from_header_map(headers).filter(|status| status.code() != Code::Ok);
    failure.map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use http_body_util::StreamBody;
    use hyper::body::Frame;

    use super::*;

    fn responses(bytes: &Bytes, frame_bytes: usize, status: Status) -> Responses {
        let mut trailers = HeaderMap::new();
        status.add_header(&mut trailers).unwrap();
        let data = bytes
            .chunks(frame_bytes)
            .map(|part| Frame::data(bytes.slice_ref(part)));
        let frames = Vec::from_iter(
            data.chain([Frame::trailers(trailers)])
                .map(Ok::<_, Infallible>),
        );
        let body = Body::new(StreamBody::new(tokio_stream::iter(frames)));
        let response = Response::builder().header("content-type", "application/grpc");
        Responses::new(response.body(body).unwrap()).unwrap()
    }

    #[tokio::test]
    async fn messages_are_whole_wherever_the_frames_are_cut_and_copied_only_then() {
        let bytes = Bytes::from_static(b"\0\0\0\0\x03one\0\0\0\0\0\0\0\0\0\x05three");
        for frame_bytes in 1..=bytes.len() {
            let mut responses = responses(&bytes, frame_bytes, Status::ok(""));
            let mut messages = Vec::new();
            while let Some(message) = responses.next().await.unwrap() {
                messages.push(message);
            }
            assert_eq!(messages, ["one", "", "three"]);
            assert_eq!(
                messages[0].as_ptr() == bytes[5..].as_ptr(),
                frame_bytes >= 8
            );
        }
    }

    #[tokio::test]
    async fn a_bad_prefix_or_status_is_an_error() {
        for (bytes, status, code) in [
            (
                &b"\0\0\0\0\x03on"[..],
                Status::not_found(""),
                Code::NotFound,
            ),
            (b"\x01\0\0\0\0", Status::ok(""), Code::DataLoss),
            (b"\0\x40\0\0\x01", Status::ok(""), Code::DataLoss),
        ] {
            let mut responses = responses(&bytes.into(), 3, status);
            assert_eq!(responses.next().await.unwrap_err().code(), code);
        }
    }
}
