//! Connections, TLS, HTTP/2 and gRPC's framing.
//!
//! A request passes `gate` and `request` on its way in. The connection then pulls the response: `body` asks
//! for a frame only when the last one has been written, and `response` takes the next reply.

mod body;
mod connection;
mod gate;
mod peer;
mod request;
mod response;

pub(super) use self::connection::{Connections, FAREWELL};
