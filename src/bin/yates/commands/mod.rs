//! A file for each command, with its flags and what it does.

pub(crate) mod announce;
pub(crate) mod audit;
pub(crate) mod deal;
pub(crate) mod dealer;
pub(crate) mod key;
pub(crate) mod permute;
pub(crate) mod run;
pub(crate) mod serve;
pub(crate) mod shell;
pub(crate) mod shuffle;
pub(crate) mod verify;
