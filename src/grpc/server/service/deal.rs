//! `Deal`: from a request to its replies.

use std::sync::Arc;

use yates_core::require;

use super::codec::Replies;
use super::preface::Preface;
use super::readable::{DealEncoder, RowEncoder};
use super::rows::{ENVELOPE_BYTES, Rows, replies};
use super::start::Delivery;
use crate::grpc::proto::{DealResponse, Encoding, HandSpec};
use crate::grpc::server::call::Call;
use crate::grpc::server::failure::Failure;
use crate::request::Plan;

/// The limits on cards and hands keep a packed deal within any message limit.
pub(super) fn begin(
    plan: &Plan,
    delivery: Delivery,
    preface: Preface,
    call: &Arc<Call>,
) -> Result<Replies, Failure> {
    let readable = (delivery.encoding != Encoding::Packed).then(|| DealEncoder::new(plan));
    let mut hands = Vec::new();
    if let Some(row_bytes) = readable.as_ref().map(DealEncoder::row_bytes) {
        let limit = call.state.config.max_message_size;
        require!(
            row_bytes + ENVELOPE_BYTES + preface.bytes() <= limit,
            "encoding",
            "the names of a deal's {} cards can need {row_bytes} bytes, but a message holds at most {limit}: \
             set encoding to ENCODING_PACKED",
            plan.row_len()
        );
    } else {
        hands.extend(plan.hands().iter().map(|hand| HandSpec {
            name: hand.name().into(),
            size: hand.places().len() as u32,
        }));
    }
    let describe = move |preface: Preface, rows: Rows| DealResponse {
        seed: preface.seed,
        commitment: preface.commitment,
        key: preface.key,
        warnings: preface.warnings,
        features: preface.features,
        hands: hands.clone(),
        next_start: Some(rows.next_index),
        count: rows.count,
        indexes: rows.indexes,
        ..Default::default()
    };
    replies(plan, readable, preface, describe, call)
}
