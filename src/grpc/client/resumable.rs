//! Which fields of each request and message the rules for resuming apply to.

use tonic::Status;

use crate::grpc::proto::{
    Algorithm, DealRequest, DealResponse, PackedRows, PermuteRequest, PermuteResponse,
    TallyRequest, TallyResponse,
};
use crate::request::{Chance, Remainder, Span, check_message, features, message_fault};
use crate::{Error, Key};

/// A request that the [`Client`](crate::grpc::Client) can resume: [`PermuteRequest`], [`DealRequest`] or
/// [`TallyRequest`].
pub trait Resumable: sealed::Fields<Self::Response> {
    /// The messages of its stream.
    type Response: prost::Message + Default + 'static;
}

impl Resumable for PermuteRequest {
    type Response = PermuteResponse;
}

impl Resumable for DealRequest {
    type Response = DealResponse;
}

impl Resumable for TallyRequest {
    type Response = TallyResponse;
}

mod sealed {
    use super::{Error, Remainder, Status};

    pub trait Fields<Response>: prost::Message + Clone + 'static {
        const PATH: &str;

        /// All that it asks for.
        fn remainder(&self) -> Remainder;

        /// Makes sure that no server can ignore a key or salt.
        fn name_algorithm(&mut self) -> Result<(), Status>;

        /// Becomes the request for the rest.
        fn ask_for(&mut self, rest: &Remainder);

        /// Checks that `message` is what comes next, and takes it off the rest.
        fn receive(&self, message: &mut Response, rest: &mut Remainder) -> Result<(), Error>;
    }
}

impl sealed::Fields<PermuteResponse> for PermuteRequest {
    const PATH: &str = "/yates.v1.ShuffleService/Permute";

    fn remainder(&self) -> Remainder {
        let span = Span::new(self.start, self.count, None);
        Remainder::new(chance_of(self.algorithm, self.seed, &self.key), span, false)
    }

    fn name_algorithm(&mut self) -> Result<(), Status> {
        name_algorithm(&mut self.algorithm, &self.key, &self.salt)
    }

    fn ask_for(&mut self, rest: &Remainder) {
        self.start = rest.span().start;
        self.count = rest.span().count;
        self.seed = rest.chance().seed;
        self.key = rest
            .chance()
            .key
            .as_ref()
            .map(Key::reveal)
            .unwrap_or_default();
    }

    fn receive(&self, message: &mut PermuteResponse, rest: &mut Remainder) -> Result<(), Error> {
        check_message(
            message.start == Some(rest.span().start),
            "starts at the wrong index",
        )?;
        let row_len = self.take.unwrap_or(self.size).into();
        check_rows(
            message.count,
            row_len,
            message.permutations.len(),
            message.packed.as_ref(),
        )?;
        let are_whole = message
            .permutations
            .iter()
            .all(|row| row.values.len() as u64 == row_len);
        check_message(are_whole, "has rows of the wrong length")?;
        rest.take_origin(message.seed, &message.commitment, &message.key)?;
        let count = message.count.into();
        rest.take_rows(message.start().saturating_add(count), count, &[])
    }
}

impl sealed::Fields<DealResponse> for DealRequest {
    const PATH: &str = "/yates.v1.ShuffleService/Deal";

    fn remainder(&self) -> Remainder {
        let mut chance = chance_of(self.algorithm, self.seed, &self.key);
        chance.secure |= chance.is_open();
        remainder_of_deals(self, chance, std::iter::empty())
    }

    fn name_algorithm(&mut self) -> Result<(), Status> {
        name_algorithm(&mut self.algorithm, &self.key, &self.salt)
    }

    fn ask_for(&mut self, rest: &Remainder) {
        self.start = rest.span().start;
        self.count = rest.span().count;
        self.seed = rest.chance().seed;
        self.key = rest
            .chance()
            .key
            .as_ref()
            .map(Key::reveal)
            .unwrap_or_default();
    }

    fn receive(&self, message: &mut DealResponse, rest: &mut Remainder) -> Result<(), Error> {
        check_message(message.next_start.is_some(), "starts at the wrong index")?;
        let row_len = message.hands.iter().map(|hand| u64::from(hand.size)).sum();
        check_rows(
            message.count,
            row_len,
            message.deals.len(),
            message.packed.as_ref(),
        )?;
        rest.take_origin(message.seed, &message.commitment, &message.key)?;
        rest.take_features(&message.features);
        let readable_indexes: Vec<_> = message.deals.iter().filter_map(|deal| deal.index).collect();
        let indexes = if message.packed.is_some() {
            &message.indexes
        } else {
            &readable_indexes
        };
        rest.take_rows(message.next_start(), message.count.into(), indexes)
    }
}

impl sealed::Fields<TallyResponse> for TallyRequest {
    const PATH: &str = "/yates.v1.ShuffleService/Tally";

    fn remainder(&self) -> Remainder {
        let counted = self.frequencies.iter().flat_map(|each| &each.expressions);
        let no_deals = DealRequest::default();
        let deals = self.deals.as_ref().unwrap_or(&no_deals);
        let chance = chance_of(deals.algorithm, deals.seed, &deals.key);
        remainder_of_deals(deals, chance, self.averages.iter().chain(counted))
    }

    fn name_algorithm(&mut self) -> Result<(), Status> {
        self.deals
            .as_mut()
            .map_or(Ok(()), DealRequest::name_algorithm)
    }

    fn ask_for(&mut self, rest: &Remainder) {
        self.deals.get_or_insert_default().ask_for(rest);
    }

    fn receive(&self, message: &mut TallyResponse, rest: &mut Remainder) -> Result<(), Error> {
        check_message(message.next_start.is_some(), "starts at the wrong index")?;
        let has_each_part = message.averages.len() == self.averages.len()
            && message.frequencies.len() == self.frequencies.len();
        let tally = message.tally().filter(|_| has_each_part);
        let tally = tally.ok_or_else(|| message_fault("is not a tally of what was asked for"))?;
        rest.take_origin(message.seed, &message.commitment, &message.key)?;
        rest.take_features(&message.features);
        let total = rest.take_tally(message.next_start(), tally)?;
        message.set_tally(total);
        Ok(())
    }
}

/// `expressions` are a tally's.
fn remainder_of_deals<'a>(
    deals: &'a DealRequest,
    chance: Chance,
    expressions: impl Iterator<Item = &'a String>,
) -> Remainder {
    let has_ranges = !deals.ranges.is_empty();
    let texts = expressions.chain([&deals.condition]);
    Remainder::new(
        chance,
        Span::new(deals.start, deals.count, deals.end),
        !deals.condition.is_empty() || has_ranges,
    )
    .needing(features(
        !deals.deck.is_empty(),
        has_ranges,
        deals.literal,
        texts,
    ))
}

/// Only what messages are checked against. A malformed key is left for the server to refuse.
fn chance_of(algorithm: i32, seed: Option<u64>, key: &str) -> Chance {
    Chance {
        seed,
        secure: algorithm == Algorithm::Chacha20V2 as i32 || !key.is_empty(),
        predictable: algorithm == Algorithm::XoshiroV1 as i32,
        key: key.parse().ok(),
        ..Chance::default()
    }
}

/// The oldest servers know no key, and would send predictable rows. But they refuse its algorithm.
fn name_algorithm(algorithm: &mut i32, key: &str, salt: &str) -> Result<(), Status> {
    if key.is_empty() && salt.is_empty() {
        return Ok(());
    }
    if *algorithm == Algorithm::XoshiroV1 as i32 {
        return Err(Status::invalid_argument(
            "there is a key or salt, but algorithm is not ALGORITHM_CHACHA20_V2",
        ));
    }
    if *algorithm == Algorithm::Unspecified as i32 {
        *algorithm = Algorithm::Chacha20V2.into();
    }
    Ok(())
}

/// A message has either `readable` rows or `packed` ones.
fn check_rows(
    count: u32,
    row_len: u64,
    readable: usize,
    packed: Option<&PackedRows>,
) -> Result<(), Error> {
    const INCOMPLETE: &str = "does not hold the rows that it counts";
    let Some(packed) = packed else {
        return check_message(readable == count as usize, INCOMPLETE);
    };
    let values = u128::from(count) * u128::from(packed.row_length);
    check_message(
        packed.data.len() as u128 == values * u128::from(packed.item_bytes),
        INCOMPLETE,
    )?;
    check_message(
        u64::from(packed.row_length) == row_len,
        "has rows of the wrong length",
    )
}

#[cfg(test)]
mod tests {
    use super::sealed::Fields;
    use super::*;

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
        let mut rest = request.remainder();
        request.receive(&mut good.clone(), &mut rest).unwrap();
        assert_eq!(rest.span(), Span::new(6, Some(1), None));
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
                request.receive(&mut bad, &mut request.remainder()).is_err(),
                "{bad:?}"
            );
        }
    }
}
