//! What both ends know of a message on the wire.

/// A flag for compression, and the message's length.
pub(super) const PREFIX_BYTES: usize = 5;

/// The most that an operator can allow.
pub(super) const MAX_MESSAGE_BYTES: usize = 1 << 30;
