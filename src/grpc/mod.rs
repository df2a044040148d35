//! The gRPC service of `proto/yates/v1/yates.proto`, a client that resumes broken streams, and the server.

mod client;
mod convert;
mod features;
mod framing;
mod jitter;
#[cfg(feature = "server")]
pub mod server;

/// The tonic that the stubs and errors here belong to, so that a program needs no matching version.
pub use tonic::{self, Code, Status};

pub use self::client::{Client, ClientBuilder, Messages};

/// The generated messages and stubs. Build a message from `default()`, since fields may be added.
pub mod proto {
    tonic::include_proto!("yates.v1");
}
