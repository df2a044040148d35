//! The gRPC service of `proto/yates/v1/yates.proto`.

mod deal;
mod job;
mod permute;
mod server;
mod stream;

pub(crate) use server::serve;

/// The generated messages and stubs. Build a message from `default()`, since fields may be added.
#[allow(missing_docs)]
pub mod proto {
    tonic::include_proto!("yates.v1");
}
