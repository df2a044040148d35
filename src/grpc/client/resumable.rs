//! Which fields of each request and message the rules for resuming apply to.

use tonic::Status;

use super::resume_state::{ResumeState, check, fault};
use crate::Error;
use crate::grpc::proto::{
    DealRequest, DealResponse, PackedRows, PermuteRequest, PermuteResponse, TallyRequest,
    TallyResponse,
};
use crate::request::Request;

/// A request that the client can resume.
pub trait Resumable: prost::Message + Clone + TryInto<Request, Error = Error> + 'static {
    type Response: prost::Message + Default + 'static;
    const PATH: &str;

    /// Becomes the request for the rest.
    fn ask_for(&mut self, rest: &ResumeState);

    /// Checks that `message` is what comes next, and takes it off the rest.
    fn receive(&self, message: &mut Self::Response, rest: &mut ResumeState) -> Result<(), Status>;
}

impl Resumable for PermuteRequest {
    type Response = PermuteResponse;
    const PATH: &str = "/yates.v1.ShuffleService/Permute";

    fn ask_for(&mut self, rest: &ResumeState) {
        (self.start, self.count) = (rest.span.start, rest.span.count);
        (self.seed, self.key) = (rest.chance.seed, rest.key_text());
    }

    fn receive(&self, message: &mut PermuteResponse, rest: &mut ResumeState) -> Result<(), Status> {
        check(
            message.start == Some(rest.span.start),
            "starts at the wrong index",
        )?;
        let row_len = self.take.unwrap_or(self.size).into();
        let rows = &message.permutations;
        check_rows(message.count, row_len, rows.len(), message.packed.as_ref())?;
        let are_whole = rows.iter().all(|row| row.values.len() as u64 == row_len);
        check(are_whole, "has rows of the wrong length")?;
        rest.take_origin(message.seed, &message.commitment, &message.key)?;
        let count = message.count.into();
        rest.take_rows(message.start().saturating_add(count), count, &[])
    }
}

impl Resumable for DealRequest {
    type Response = DealResponse;
    const PATH: &str = "/yates.v1.ShuffleService/Deal";

    fn ask_for(&mut self, rest: &ResumeState) {
        (self.start, self.count) = (rest.span.start, rest.span.count);
        (self.seed, self.key) = (rest.chance.seed, rest.key_text());
    }

    fn receive(&self, message: &mut DealResponse, rest: &mut ResumeState) -> Result<(), Status> {
        check(message.next_start.is_some(), "starts at the wrong index")?;
        let row_len = message.hands.iter().map(|hand| u64::from(hand.size)).sum();
        let deals = &message.deals;
        check_rows(message.count, row_len, deals.len(), message.packed.as_ref())?;
        rest.take_origin(message.seed, &message.commitment, &message.key)?;
        rest.take_features(&message.features);
        let readable = Vec::from_iter(deals.iter().filter_map(|deal| deal.index));
        let indexes = (message.packed.as_ref()).map_or(&readable, |_| &message.indexes);
        rest.take_rows(message.next_start(), message.count.into(), indexes)
    }
}

impl Resumable for TallyRequest {
    type Response = TallyResponse;
    const PATH: &str = "/yates.v1.ShuffleService/Tally";

    fn ask_for(&mut self, rest: &ResumeState) {
        self.deals.get_or_insert_default().ask_for(rest);
    }

    fn receive(&self, message: &mut TallyResponse, rest: &mut ResumeState) -> Result<(), Status> {
        check(message.next_start.is_some(), "starts at the wrong index")?;
        let has_each_part = message.averages.len() == self.averages.len()
            && message.frequencies.len() == self.frequencies.len();
        let tally = message.tally().filter(|_| has_each_part);
        let tally = tally.ok_or_else(|| fault("is not a tally of what was asked for"))?;
        rest.take_origin(message.seed, &message.commitment, &message.key)?;
        rest.take_features(&message.features);
        let total = rest.take_tally(message.next_start(), tally)?;
        message.set_tally(total);
        Ok(())
    }
}

/// A message has either `readable` rows or `packed` ones.
fn check_rows(
    count: u32,
    row_len: u64,
    readable: usize,
    packed: Option<&PackedRows>,
) -> Result<(), Status> {
    const INCOMPLETE: &str = "does not hold the rows that it counts";
    let Some(packed) = packed else {
        return check(readable == count as usize, INCOMPLETE);
    };
    let row_bytes = u128::from(packed.row_length) * u128::from(packed.item_bytes);
    let is_complete = packed.data.len() as u128 == u128::from(count) * row_bytes;
    check(is_complete, INCOMPLETE)?;
    let are_whole = u64::from(packed.row_length) == row_len;
    check(are_whole, "has rows of the wrong length")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::request::Span;

    #[test]
    fn a_message_that_would_lose_or_repeat_rows_is_refused() {
        let request = PermuteRequest {
            size: 2,
            seed: Some(1),
            start: 4,
            count: Some(3),
            ..Default::default()
        };
        let packed = |rows: usize| {
            Some(PackedRows {
                data: vec![0; 2 * rows].into(),
                row_length: 2,
                item_bytes: 1,
            })
        };
        let good = PermuteResponse {
            seed: Some(1),
            start: Some(4),
            count: 2,
            packed: packed(2),
            ..Default::default()
        };
        let whole = ResumeState::of(request.clone().try_into().unwrap());
        let mut rest = whole.clone();
        request.receive(&mut good.clone(), &mut rest).unwrap();
        assert_eq!(rest.span, Span::new(6, Some(1), None));
        for mut bad in [
            PermuteResponse {
                start: Some(5),
                ..good.clone()
            },
            PermuteResponse {
                seed: Some(2),
                ..good.clone()
            },
            PermuteResponse {
                packed: packed(1),
                ..good.clone()
            },
            PermuteResponse {
                packed: packed(1).map(|rows| PackedRows {
                    row_length: 1,
                    ..rows
                }),
                ..good.clone()
            },
            PermuteResponse {
                count: 4,
                packed: packed(4),
                ..good
            },
        ] {
            assert!(
                request.receive(&mut bad, &mut whole.clone()).is_err(),
                "{bad:?}"
            );
        }
    }
}
