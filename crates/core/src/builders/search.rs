//! A plan for a search among typed deals.

use super::deals::{Deals, deal_spec};
use super::format::Format;
use crate::Error;
use crate::plan::Plan;
use crate::rows::Batch;
use crate::run::{Matches, Runner};
use crate::span::Span;

/// Deals and a compiled condition, which only selects among them. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct Search {
    pub(super) plan: Plan,
}

impl<F: Format> Deals<F> {
    /// Compiles a condition in the expression language of `dealer`. See [`Search::matches`].
    ///
    /// # Errors
    /// If the condition is malformed, too large or a likely mistake, or the deck has doubled cards or jokers.
    pub fn search(&self, condition: &str) -> Result<Search, Error> {
        let mut spec = deal_spec(&self.plan);
        spec.condition = Some(condition.into());
        let plan = self.plan.with_subject(spec)?;
        Ok(Search { plan })
    }
}

impl Search {
    /// The [deals' warnings](Deals::warnings), and then those of the condition: that it is constant,
    /// or that a literal one doesn't mean what it seems to.
    pub fn warnings(&self) -> &[String] {
        self.plan.warnings()
    }

    /// The matching deals from index `start` on, up to `count` of them and before index `end`. With
    /// neither, `count` is 1. Each batch takes a few milliseconds on the current rayon pool, and may be
    /// empty. Without `end`, 100 million deals in a row with no match end in [`Error::NoMatch`].
    ///
    /// ```
    /// let deals = yates::Deals::builder("bridge").seed(42).build()?;
    /// let mut indexes = Vec::new();
    /// for batch in deals.search("hcp(north) >= 22")?.matches(0, Some(10), None)? {
    ///     indexes.extend(batch?.indexes);
    /// }
    /// assert_eq!(indexes.len(), 10);
    /// # Ok::<(), yates::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `end` is below `start`, or `start + count` reaches 2^64.
    pub fn matches(
        &self,
        start: u64,
        count: Option<u64>,
        end: Option<u64>,
    ) -> Result<impl Iterator<Item = Result<Matches, Error>> + Send + use<>, Error> {
        let plan = self.plan.with_span(Span::new(start, count, end))?;
        Ok(plan
            .run(&Runner::current_pool(), |_: &Batch| ())?
            .into_matches())
    }
}
