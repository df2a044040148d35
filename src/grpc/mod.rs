//! The gRPC service of `proto/yates/v1/yates.proto`, a client that resumes broken streams, and the server.

mod client;
mod convert;
mod debug;
mod messages;
mod resume;
#[cfg(feature = "server")]
pub mod server;
mod tally;

pub use client::{Client, ClientBuilder};
pub use messages::Messages;
#[cfg(feature = "cli")]
pub(crate) use messages::describe;
pub use resume::Resumable;
/// The tonic that the stubs and errors here belong to, so that a program needs no matching version.
pub use tonic::{self, Code, Status};

/// The generated messages and stubs. Build a message from `default()`, since fields may be added.
#[allow(missing_docs)]
pub mod proto {
    tonic::include_proto!("yates.v1");
}
