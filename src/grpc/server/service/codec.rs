//! A codec that leaves the costly work to the workers. tonic runs a codec on the connection's thread.

use std::marker::PhantomData;

use bytes::{Buf, BufMut, Bytes};
use futures_util::stream::BoxStream;
use tonic::Status;
use tonic::codec::{BufferSettings, Codec, DecodeBuf, Decoder, EncodeBuf, Encoder};

use crate::grpc::server::failure::Failure;

/// One message of a response. Encoded messages that are joined read as one.
#[derive(Default)]
pub(crate) struct Reply<M> {
    /// The fields that are quick to encode.
    pub message: M,
    /// The others, which a worker has encoded.
    pub encoded: Bytes,
    /// The most bytes that any like it takes. Without this, tonic's buffer would grow to twice as many.
    pub room: usize,
}

/// The connection pulls them, so no producer can be lost, and the status is OK only after the last.
pub(super) type Replies<M> = BoxStream<'static, Result<Reply<M>, Failure>>;

/// Gives a request's bytes as they are, and takes a [`Reply`].
#[derive(Default)]
pub(crate) struct PassThrough<M>(PhantomData<M>);

impl<M: prost::Message + Default + 'static> Codec for PassThrough<M> {
    type Encode = Reply<M>;
    type Decode = Bytes;
    type Encoder = Self;
    type Decoder = Self;

    fn encoder(&mut self) -> Self {
        Self::default()
    }

    fn decoder(&mut self) -> Self {
        Self::default()
    }
}

impl<M: prost::Message> Encoder for PassThrough<M> {
    type Item = Reply<M>;
    type Error = Status;

    fn encode(&mut self, reply: Reply<M>, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.reserve(
            reply
                .room
                .max(reply.message.encoded_len() + reply.encoded.len()),
        );
        reply.message.encode(out).expect("the buffer grows");
        out.put_slice(&reply.encoded);
        Ok(())
    }

    /// Each message is a frame of its own, so that a stream holds one at a time.
    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(0, 0)
    }
}

impl<M> Decoder for PassThrough<M> {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, bytes: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(bytes.copy_to_bytes(bytes.remaining())))
    }

    fn buffer_settings(&self) -> BufferSettings {
        BufferSettings::new(0, 0)
    }
}
