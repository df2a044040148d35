//! Flags that several commands share, and the reading of their values.

pub(crate) mod boards;
pub(crate) mod deal;
pub(crate) mod foreign;
pub(crate) mod key;
pub(crate) mod number;
pub(crate) mod output;
pub(crate) mod remote;
pub(crate) mod rows;
pub(crate) mod strata;
