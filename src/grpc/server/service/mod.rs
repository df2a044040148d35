//! The methods of the shuffle service: from a request's bytes to its replies. A new one is a line in
//! [`METHODS`].

mod deal;
mod method;
mod permute;
mod preface;
pub(super) mod rows;
mod status;
mod tally;

pub(super) use self::method::{Method, Replies, Reply};

pub(super) const SERVICE_NAME: &str = "yates.v1.ShuffleService";

pub(super) const METHODS: &[Method] = &[
    Method {
        name: "Permute",
        is_quick: |_| true,
        start: permute::start,
    },
    Method {
        name: "Deal",
        is_quick: deal::is_quick,
        start: deal::start,
    },
    Method {
        name: "Tally",
        is_quick: |_| false,
        start: tally::start,
    },
];
