//! Running a tally on the caller's rayon pool.

use std::sync::Arc;

use crate::cards::TallySpec;
use crate::cards::tally::Counting;
use crate::rows::Span;
use crate::run::on_current_pool;
use crate::workspace::Stop;
use crate::{Deals, Error, Format, Search, Tally};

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
    deals: Deals,
    condition: Option<Arc<str>>,
    spec: TallySpec,
}

impl<F: Format> Deals<F> {
    /// Starts a tally of every deal.
    pub fn tally(&self) -> TallyBuilder {
        TallyBuilder { deals: self.clone().cast(), condition: None, spec: TallySpec::default() }
    }
}

impl Search {
    /// Starts a tally of the deals that match. Its expressions may use the condition's names.
    pub fn tally(&self) -> TallyBuilder {
        TallyBuilder { condition: Some(Arc::clone(&self.text)), ..self.deals.tally() }
    }
}

impl TallyBuilder {
    /// Adds the average of an expression.
    pub fn average(mut self, expression: impl Into<String>) -> Self {
        self.spec.averages.push(expression.into());
        self
    }

    /// Adds a count of each value of one expression, or of each pair of values of two.
    pub fn frequency(mut self, expressions: impl IntoIterator<Item: Into<String>>) -> Self {
        self.spec.frequencies.push(expressions.into_iter().map(Into::into).collect());
        self
    }

    /// Compiles the expressions.
    ///
    /// # Errors
    /// If one is malformed, or the deck has doubled cards or jokers.
    pub fn build(self) -> Result<Counter, Error> {
        let (stage, warnings) = self.spec.validate(&self.deals, self.condition.as_deref())?;
        Ok(Counter { stage: Arc::new(stage), warnings })
    }
}

/// A compiled tally, which can be run over any range of deals.
#[derive(Clone)]
pub struct Counter {
    stage: Arc<Counting>,
    warnings: Vec<String>,
}

impl Counter {
    /// What is valid in the deals, the condition or the expressions, but can hardly be meant.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Counts from index `start` on, up to `count` matches and before index `end`, on the current rayon pool.
    ///
    /// # Errors
    /// If there is neither a count nor an end, the frequencies pass 100,000 cells, or a search with no end
    /// gives up as [`Search::matches`] does.
    pub fn run(&self, start: u64, count: Option<u64>, end: Option<u64>) -> Result<Tally, Error> {
        self.run_until(Span { start, count, end }, Arc::default())
    }

    pub(crate) fn run_until(&self, span: Span, stop: Arc<Stop>) -> Result<Tally, Error> {
        let counted = self.stage.begin(span)?;
        let indexes = counted.quota.rest();
        Ok(on_current_pool(Arc::clone(&self.stage), counted, indexes, stop, |_| ())?.tally)
    }
}

impl std::fmt::Debug for Counter {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Counter").finish_non_exhaustive()
    }
}
