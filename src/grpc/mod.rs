//! The gRPC service of `proto/yates/v1/yates.proto`, and a client that resumes broken streams.

mod client;
mod convert;
mod resume;
#[cfg(feature = "cli")]
pub(crate) mod server;

#[cfg(feature = "cli")]
pub(crate) use client::describe;
pub use client::{Client, ClientBuilder, Messages};
pub use resume::Resumable;

/// The generated messages and stubs. Build a message from `default()`, since fields may be added.
#[allow(missing_docs)]
pub mod proto {
    tonic::include_proto!("yates.v1");
}
