//! The methods of the shuffle service: from a request's bytes to its replies. A new one is a line in
//! [`METHODS`].

mod deal;
mod method;
pub(super) mod permute;
mod preface;
pub(super) mod rows;
mod run;
mod start;
mod status;
mod tally;

pub(super) use self::method::{Method, Replies, Reply};
pub(super) use self::start::{Message, start, too_large};

pub(super) const SERVICE_NAME: &str = "yates.v1.ShuffleService";

pub(super) const METHODS: &[Method] = &[
    Method {
        name: "Permute",
        decode: permute::request_in,
        begin: permute::begin,
    },
    Method {
        name: "Deal",
        decode: deal::request_in,
        begin: deal::begin,
    },
    Method {
        name: "Tally",
        decode: tally::request_in,
        begin: tally::begin,
    },
];
