//! Tallies to and from their proto forms, and resuming one by adding.

use tonic::Status;

use super::Resumable;
use super::proto::{self, Cell, DealRequest, FrequencySpec, TallyRequest, TallyResponse};
use super::resume::sealed::Remainder;
use super::resume::{adopt_key, adopt_seed, check, is_secret};
use crate::cards::TallySpec;
use crate::{Average, Frequency, Tally};

impl TallyRequest {
    pub(crate) fn into_spec(self) -> (DealRequest, TallySpec) {
        let frequencies = self.frequencies.into_iter().map(|frequency| frequency.expressions).collect();
        (self.deals.unwrap_or_default(), TallySpec { averages: self.averages, frequencies })
    }

    pub(crate) fn of(deals: DealRequest, TallySpec { averages, frequencies }: TallySpec) -> Self {
        let frequencies = frequencies.into_iter().map(|expressions| FrequencySpec { expressions }).collect();
        Self { deals: Some(deals), averages, frequencies }
    }
}

impl TallyResponse {
    pub(crate) fn set_tally(&mut self, tally: &Tally) {
        let average = |average: &Average| proto::Average {
            expression: average.expression.clone(),
            mean: average.mean(),
            standard_error: average.standard_error(),
            sum: average.sum.to_string(),
            sum_of_squares: average.sum_of_squares.to_string(),
        };
        let frequency = |frequency: &Frequency| proto::Frequency {
            expressions: frequency.expressions.clone(),
            cells: frequency
                .cells
                .iter()
                .map(|(values, &count)| Cell { values: values.clone(), count })
                .collect(),
        };
        (self.tried, self.matched) = (Some(tally.tried), Some(tally.matched));
        self.averages = tally.averages.iter().map(average).collect();
        self.frequencies = tally.frequencies.iter().map(frequency).collect();
    }

    /// `None` if the message contradicts itself.
    pub(crate) fn tally(&self) -> Option<Tally> {
        let (tried, matched) = self.tried.zip(self.matched).filter(|(tried, matched)| matched <= tried)?;
        let mut tally = Tally { tried, matched, ..Default::default() };
        for proto::Average { expression, sum, sum_of_squares, .. } in &self.averages {
            let (sum, sum_of_squares) = (sum.parse().ok()?, sum_of_squares.parse().ok()?);
            tally.averages.push(Average {
                expression: expression.clone(),
                count: matched,
                sum,
                sum_of_squares,
            });
        }
        for proto::Frequency { expressions, cells } in &self.frequencies {
            let is_whole = cells.iter().all(|cell| cell.values.len() == expressions.len() && cell.count > 0)
                && cells.iter().map(|cell| u128::from(cell.count)).sum::<u128>() == matched.into();
            let cells = cells.iter().map(|cell| (cell.values.clone(), cell.count)).collect();
            tally.frequencies.push(is_whole.then(|| Frequency { expressions: expressions.clone(), cells })?);
        }
        Some(tally)
    }
}

impl Resumable for TallyRequest {
    type Response = TallyResponse;
}

/// A server counts only its own call, so the client adds what came before.
#[derive(Default)]
pub struct Totals {
    of_earlier_calls: Option<Tally>,
    so_far: Option<Tally>,
}

impl Remainder<TallyResponse> for TallyRequest {
    const PATH: &str = "/yates.v1.ShuffleService/Tally";
    type Memory = Totals;

    fn is_secret(&self) -> Result<bool, Status> {
        self.deals.as_ref().map_or(Ok(false), |deals| is_secret(deals.algorithm, &deals.key, &deals.salt))
    }

    fn reopen(totals: &mut Totals) {
        totals.of_earlier_calls.clone_from(&totals.so_far);
    }

    fn advance(&mut self, message: &mut TallyResponse, totals: &mut Totals) -> Result<(), Status> {
        let malformed =
            || Status::data_loss("a message from the server is not a tally of what was asked for");
        let counts = |tally: &Tally| (tally.averages.len(), tally.frequencies.len());
        let mut tally = message
            .tally()
            .filter(|tally| counts(tally) == (self.averages.len(), self.frequencies.len()))
            .ok_or_else(malformed)?;
        if let Some(earlier) = &totals.of_earlier_calls {
            tally.add(earlier).map_err(|_| malformed())?;
        }
        let (tried, matched) = totals.so_far.as_ref().map_or((0, 0), |so_far| (so_far.tried, so_far.matched));
        let (tried, matched) =
            tally.tried.checked_sub(tried).zip(tally.matched.checked_sub(matched)).ok_or_else(malformed)?;

        let (is_secret, deals) = (self.is_secret()?, self.deals.get_or_insert_default());
        check(
            message.next_start.is_some() && message.next_start == deals.start.checked_add(tried),
            "starts at the wrong index",
        )?;
        if is_secret {
            adopt_key(&mut deals.key, &message.key, &message.commitment)?;
        } else {
            adopt_seed(&mut deals.seed, message.seed)?;
        }
        let is_within = deals.count.is_none_or(|owed| matched <= owed)
            && deals.end.is_none_or(|end| message.next_start() <= end);
        check(is_within, "counts deals that were not asked for")?;
        (deals.start, deals.count) = (message.next_start(), deals.count.map(|owed| owed - matched));
        message.set_tally(totals.so_far.insert(tally));
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.deals.as_ref().is_some_and(Remainder::is_complete)
    }
}
