//! Counting where the deals are made, so that none has to travel.

mod counting;
mod totals;

pub(crate) use self::counting::{Counted, Counting};
pub use self::totals::{Average, Frequency, Tally};
use super::Deals;
use super::condition::{Compiled, Text, compile, split_at_commas};
use crate::Error;
use crate::error::{excerpt, require};

/// In all frequencies together. Even so many fit a message of 4 MiB.
pub(crate) const MAX_CELLS: usize = 100_000;

const MAX_EXPRESSIONS: usize = 1000;

/// What to count, as every front end states it.
#[derive(Debug, Clone, Default)]
#[allow(missing_docs)]
pub struct TallySpec {
    pub averages: Vec<String>,
    /// One or two expressions each. Two may also stand in one text, with a comma between them.
    pub frequencies: Vec<Vec<String>>,
}

impl TallySpec {
    /// The stage, and the warnings of the deals, the condition and the expressions.
    pub(crate) fn validate(
        &self,
        deals: &Deals,
        condition: Option<&str>,
    ) -> Result<(Counting, Vec<String>), Error> {
        let count = self.averages.len() + self.frequencies.len();
        require!(
            count <= MAX_EXPRESSIONS,
            "averages",
            "there are {count} averages and frequencies, but at most {MAX_EXPRESSIONS} are counted"
        );
        let mut frequencies = Vec::new();
        for texts in &self.frequencies {
            let expressions: Vec<_> =
                texts.iter().flat_map(|text| split_at_commas(text, 3)).take(3).map(String::from).collect();
            require!(
                matches!(expressions.len(), 1 | 2),
                "frequencies",
                "frequency is {}, but must be one or two expressions",
                excerpt(&texts.join(", "))
            );
            frequencies.push(expressions);
        }
        let averaged = self.averages.iter().map(|text| Text { field: "average", text });
        let binned = frequencies.iter().flatten().map(|text| Text { field: "frequency", text });
        let Compiled { condition, values, warnings } =
            compile(condition, &Vec::from_iter(averaged), &Vec::from_iter(binned), deals)?;
        let blank = Tally::blank(self.averages.clone(), frequencies);
        Ok((Counting::new(deals, condition, values, blank, false)?, [deals.warnings(), &warnings].concat()))
    }
}
