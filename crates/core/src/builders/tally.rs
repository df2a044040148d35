//! A tally of typed deals, on the caller's rayon pool.

use super::deals::{Deals, deal_spec};
use super::format::Format;
use super::search::Search;
use crate::condition::tally::TallySpec;
use crate::plan::Plan;
use crate::run::Runner;
use crate::span::Span;
use crate::{Error, Tally};

/// What to count in some deals, in the expression language of `dealer`.
///
/// ```
/// let deals = yates::Deals::builder("bridge").seed(42).build()?;
/// let counter = deals.search("hcp(south) >= 15")?.tally().average("hcp(north)").frequency(["aces(north)"]).build()?;
/// let tally = counter.run(0, Some(10_000), None)?;
/// assert!((tally.averages[0].mean().unwrap() - 7.7).abs() < 0.2);
/// assert_eq!(tally.frequencies[0].cells.values().sum::<u64>(), 10_000);
/// # Ok::<(), yates::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct TallyBuilder {
    spec: TallySpec,
    of_deals: Plan,
}

impl<F: Format> Deals<F> {
    /// Starts a tally of every deal.
    pub fn tally(&self) -> TallyBuilder {
        TallyBuilder::new(&self.plan)
    }
}

impl Search {
    /// Starts a tally of the deals that match. Its expressions may use the condition's names.
    pub fn tally(&self) -> TallyBuilder {
        TallyBuilder::new(&self.plan)
    }
}

impl TallyBuilder {
    fn new(plan: &Plan) -> Self {
        Self {
            spec: TallySpec::new(deal_spec(plan)),
            of_deals: plan.clone(),
        }
    }

    /// Adds the average of an expression.
    pub fn average(mut self, expression: impl Into<String>) -> Self {
        self.spec.averages.push(expression.into());
        self
    }

    /// Adds a count of each value of one expression, or of each pair of values of two.
    pub fn frequency(mut self, expressions: impl IntoIterator<Item: Into<String>>) -> Self {
        self.spec
            .frequencies
            .push(expressions.into_iter().map(Into::into).collect());
        self
    }

    /// Compiles the expressions.
    ///
    /// # Errors
    /// If one is malformed or a likely mistake, or the deck has doubled cards or jokers.
    pub fn build(self) -> Result<Counter, Error> {
        let plan = self.of_deals.with_subject(self.spec)?;
        Ok(Counter { plan })
    }
}

/// A compiled tally, which can be run over any range of deals.
#[derive(Debug, Clone)]
pub struct Counter {
    plan: Plan,
}

impl Counter {
    /// What is surprising in the deals, the condition or the expressions, or a mistake in literal ones.
    pub fn warnings(&self) -> &[String] {
        self.plan.warnings()
    }

    /// Counts from index `start` on, up to `count` matches and before index `end`, on the current rayon pool.
    ///
    /// # Errors
    /// If there is neither a count nor an end, the frequencies pass 100,000 cells, or a search with no end
    /// gives up as [`Search::matches`] does.
    pub fn run(&self, start: u64, count: Option<u64>, end: Option<u64>) -> Result<Tally, Error> {
        let plan = self.plan.with_span(Span::new(start, count, end))?;
        plan.tally(&Runner::current_pool())?.total()
    }
}
