//! Who may call, and what a call may hold and ask for.

pub(super) mod access;
pub(super) mod call;
pub(super) mod caps;
pub(super) mod memory;
