//! Keeping track of what a stream still owes, so that it can be asked for again.

use tonic::Status;

use super::proto::{Algorithm, DealRequest, DealResponse, PackedRows, PermuteRequest, PermuteResponse};
use crate::Key;

/// A request that the [`Client`](super::Client) can resume: [`PermuteRequest`], [`DealRequest`] or
/// [`TallyRequest`](super::proto::TallyRequest).
pub trait Resumable: sealed::Remainder<Self::Response> {
    /// The messages of its stream.
    type Response: prost::Message + Default + 'static;
}

impl Resumable for PermuteRequest {
    type Response = PermuteResponse;
}

impl Resumable for DealRequest {
    type Response = DealResponse;
}

pub(super) mod sealed {
    pub trait Remainder<Response>: prost::Message + Clone + 'static {
        const PATH: &str;
        /// What has to be remembered of earlier messages.
        type Memory: Default + Send + Sync;

        /// Notes that a new call begins.
        fn reopen(_memory: &mut Self::Memory) {}

        /// Whether the rows are secret. It refuses a key that a server might ignore.
        fn is_secret(&self) -> Result<bool, tonic::Status>;

        /// Checks that `message` is what comes next, and becomes the request for the rest.
        fn advance(&mut self, message: &mut Response, memory: &mut Self::Memory)
        -> Result<(), tonic::Status>;

        fn is_complete(&self) -> bool;
    }
}

impl sealed::Remainder<PermuteResponse> for PermuteRequest {
    const PATH: &str = "/yates.v1.ShuffleService/Permute";
    type Memory = ();

    fn is_secret(&self) -> Result<bool, Status> {
        is_secret(self.algorithm, &self.key, &self.salt)
    }

    fn advance(&mut self, message: &mut PermuteResponse, (): &mut ()) -> Result<(), Status> {
        check(message.start == Some(self.start), "starts at the wrong index")?;
        check_rows(message.count, message.permutations.len(), message.packed.as_ref())?;
        let row_len = self.take.unwrap_or(self.size);
        check(
            message.packed.as_ref().is_none_or(|rows| rows.row_length == row_len)
                && message.permutations.iter().all(|row| row.values.len() == row_len as usize),
            "has rows of the wrong length",
        )?;
        if self.is_secret()? {
            adopt_key(&mut self.key, &message.key, &message.commitment)?;
        } else {
            adopt_seed(&mut self.seed, message.seed)?;
        }
        self.count = Some(rows_left(self.count.unwrap_or(1), message.count)?);
        self.start = self.start.saturating_add(message.count.into());
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.count == Some(0)
    }
}

impl sealed::Remainder<DealResponse> for DealRequest {
    const PATH: &str = "/yates.v1.ShuffleService/Deal";
    type Memory = ();

    fn is_secret(&self) -> Result<bool, Status> {
        is_secret(self.algorithm, &self.key, &self.salt)
    }

    fn advance(&mut self, message: &mut DealResponse, (): &mut ()) -> Result<(), Status> {
        let covered = message.next_start.and_then(|next| next.checked_sub(self.start));
        let (count, selects) = (u64::from(message.count), !self.condition.is_empty());
        check(
            covered.is_some_and(|covered| covered == count || selects && covered > count),
            "starts at the wrong index",
        )?;
        check(
            !selects || message.indexes.len() + message.deals.len() == count as usize,
            "lacks the deals' indexes",
        )?;
        let indexes = self.start..message.next_start();
        check(
            self.end.is_none_or(|end| indexes.end <= end)
                && message.indexes.is_sorted_by(|one, next| one < next)
                && message.indexes.iter().all(|index| indexes.contains(index)),
            "has deals that were not asked for",
        )?;
        check_rows(message.count, message.deals.len(), message.packed.as_ref())?;
        let cards: u64 = message.hands.iter().map(|hand| u64::from(hand.size)).sum();
        check(
            message.packed.as_ref().is_none_or(|rows| u64::from(rows.row_length) == cards),
            "has rows of the wrong length",
        )?;
        if self.is_secret()? {
            adopt_key(&mut self.key, &message.key, &message.commitment)?;
        } else {
            adopt_seed(&mut self.seed, message.seed)?;
        }
        let owed = self.count.or(self.end.is_none().then_some(1));
        self.count = owed.map(|owed| rows_left(owed, message.count)).transpose()?;
        self.start = message.next_start();
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.count == Some(0) || self.end.is_some_and(|end| self.start >= end)
    }
}

pub(super) fn is_secret(algorithm: i32, key: &str, salt: &str) -> Result<bool, Status> {
    let is_secret = algorithm == Algorithm::Chacha20V2 as i32;
    let has_secrets = !key.is_empty() || !salt.is_empty();
    if has_secrets && !is_secret {
        return Err(Status::invalid_argument(
            "there is a key or salt, but algorithm is not ALGORITHM_CHACHA20_V2",
        ));
    }
    Ok(is_secret)
}

/// A server that ignores the key can't know its commitment, so its predictable rows stop here.
pub(super) fn adopt_key(key: &mut String, drawn: &str, commitment: &str) -> Result<(), Status> {
    let text = if key.is_empty() { drawn } else { key.as_str() };
    let fits = text.parse::<Key>().is_ok_and(|key| key.commitment() == commitment);
    check(fits, "lacks the key's commitment, so its rows may not be secret")?;
    *key = text.to_owned();
    Ok(())
}

pub(super) fn adopt_seed(seed: &mut Option<u64>, reported: Option<u64>) -> Result<(), Status> {
    *seed = seed.or(reported);
    check(reported.is_some() && reported == *seed, "has the wrong seed")
}

fn rows_left(owed: u64, received: u32) -> Result<u64, Status> {
    check(owed >= received.into(), "has more rows than were asked for").map(|()| owed - u64::from(received))
}

fn check_rows(count: u32, readable: usize, packed: Option<&PackedRows>) -> Result<(), Status> {
    let whole = packed.map_or(readable == count as usize, |rows| {
        rows.data.len() as u128
            == [count, rows.row_length, rows.item_bytes].map(u128::from).iter().product::<u128>()
    });
    check(whole, "does not hold the rows that it counts")
}

pub(super) fn check(holds: bool, fault: &str) -> Result<(), Status> {
    if holds { Ok(()) } else { Err(Status::data_loss(format!("a message from the server {fault}"))) }
}

#[cfg(test)]
mod tests {
    use super::sealed::Remainder;
    use super::*;

    #[test]
    fn a_message_that_would_lose_or_repeat_rows_is_refused() {
        let request =
            PermuteRequest { size: 2, seed: Some(1), start: 4, count: Some(3), ..Default::default() };
        let packed =
            |rows: usize| Some(PackedRows { data: vec![0; 2 * rows].into(), row_length: 2, item_bytes: 1 });
        let good = PermuteResponse {
            seed: Some(1),
            start: Some(4),
            count: 2,
            packed: packed(2),
            ..Default::default()
        };
        let mut rest = request.clone();
        rest.advance(&mut good.clone(), &mut ()).unwrap();
        assert_eq!((rest.start, rest.count), (6, Some(1)));
        for mut bad in [
            PermuteResponse { start: Some(5), ..good.clone() },
            PermuteResponse { seed: Some(2), ..good.clone() },
            PermuteResponse { packed: packed(1), ..good.clone() },
            PermuteResponse {
                packed: packed(1).map(|rows| PackedRows { row_length: 1, ..rows }),
                ..good.clone()
            },
            PermuteResponse { count: 4, packed: packed(4), ..good },
        ] {
            assert_eq!(request.clone().advance(&mut bad, &mut ()).unwrap_err().code(), tonic::Code::DataLoss);
        }
    }
}
