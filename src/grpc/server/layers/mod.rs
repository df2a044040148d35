//! The server's policies, as tower layers around its services. `routes.rs` has their order.
//!
//! The connection puts its `Peer` into each request's extensions, and `record_call` adds the `Call`.

pub(super) mod admission;
pub(super) mod deadline;
pub(super) mod protocol;
pub(super) mod token;
pub(super) mod upload;
