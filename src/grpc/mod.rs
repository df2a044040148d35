//! The gRPC service of `proto/yates/v1/yates.proto`, and a client that resumes broken streams.

mod client;
mod convert;
mod messages;
mod resume;
#[cfg(feature = "cli")]
pub(crate) mod server;

pub use client::{Client, ClientBuilder};
pub use messages::Messages;
#[cfg(feature = "cli")]
pub(crate) use messages::describe;
pub use resume::Resumable;

/// The generated messages and stubs. Build a message from `default()`, since fields may be added.
#[allow(missing_docs)]
pub mod proto {
    tonic::include_proto!("yates.v1");
}
