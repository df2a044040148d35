//! The operator's limits on the rows and tries of one call.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::memory::CallMemory;
use crate::Error;
use crate::error::require;
use crate::grpc::server::config::Config;
use crate::request::{Mapped, MappedChunk, Plan, Quota, Span, Subject};
use crate::run::{Cost, Stage};
use crate::workspace::Workspace;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Caps {
    rows: Option<u64>,
    tries: Option<u64>,
}

/// A stage that fails a search where it passes a cap. It leaves a chunk's output as it is when it cuts the
/// rows short, since merging happens on a connection's thread.
pub(crate) struct Capped<T> {
    pub inner: Mapped<T>,
    most_rows: u64,
    span: Span,
    /// What pays for the tables, for as long as any worker has them.
    _memory: Arc<CallMemory>,
}

impl Caps {
    /// A tally sends no rows, and permutations are no deals.
    pub fn on(subject: &Subject, config: &Config) -> Self {
        let sends_rows = !matches!(subject, Subject::Tally(_));
        let tries_deals = !matches!(subject, Subject::Permutations(_));
        Self {
            rows: config.max_rows.filter(|_| sends_rows),
            tries: config.max_tries.filter(|_| tries_deals),
        }
    }

    /// Refuses what is sure to pass a cap. Otherwise gives the stage to run, and its first state.
    pub fn apply<T>(
        self,
        plan: &Plan,
        inner: Mapped<T>,
        memory: Arc<CallMemory>,
    ) -> Result<(Capped<T>, Quota), Error> {
        let span = plan.span();
        let field = if span.count.is_some() { "count" } else { "end" };
        let wanted = plan.outlook().most_rows();
        let may_give_fewer = plan.outlook().is_search() && span.end.is_some();
        let most_rows = self.rows.unwrap_or(u64::MAX);
        let most_tries = self.tries.unwrap_or(u64::MAX);
        require!(
            wanted <= most_rows || may_give_fewer,
            field,
            "count is {wanted}, but this server sends at most {most_rows} rows for a request"
        );
        require!(
            wanted <= most_tries,
            field,
            "that takes {wanted} deals or more, but this server tries at most {most_tries} for a request"
        );
        let mut quota = plan.quota;
        quota.progress.try_at_most(most_tries);
        Ok((
            Capped {
                inner,
                most_rows,
                span,
                _memory: memory,
            },
            quota,
        ))
    }
}

impl<T: Send + 'static> Stage for Capped<T> {
    type Chunk = MappedChunk<T>;
    type State = Quota;

    fn cost(&self) -> Cost {
        self.inner.cost()
    }

    fn map(
        &self,
        indexes: Range<u64>,
        chunk: &mut Self::Chunk,
        workspace: Workspace,
    ) -> Result<(), Error> {
        self.inner.map(indexes, chunk, workspace)
    }

    fn merge(&self, quota: &mut Quota, chunk: &mut Self::Chunk) -> Result<ControlFlow<()>, Error> {
        let allowed =
            usize::try_from(self.most_rows - quota.progress.matched()).unwrap_or(usize::MAX);
        let one_too_many = chunk
            .rows
            .selected
            .as_ref()
            .and_then(|matches| matches.get(allowed));
        let Some(&one_too_many) = one_too_many else {
            return self.inner.admit(quota, &mut chunk.rows);
        };
        chunk
            .rows
            .end_before(one_too_many, self.inner.selection.source());
        self.inner
            .admit(quota, &mut chunk.rows)
            .map(|_| ControlFlow::Break(()))
    }

    fn finish(&self, quota: &Quota) -> Result<(), Error> {
        let progress = quota.progress;
        let next_index = progress.next_index();
        let has_reached_its_end = next_index == self.span.end.unwrap_or(u64::MAX);
        if progress.rows_owed() == 0 || has_reached_its_end {
            return self.inner.finish(quota);
        }
        let limit = if progress.untried().is_empty() {
            format!("tries at most {} deals", progress.tried())
        } else {
            format!("sends at most {} rows", self.most_rows)
        };
        let field = if self.span.end.is_some() {
            "end"
        } else {
            "count"
        };
        let message = format!(
            "this server {limit} for a request, so the search stopped at index {next_index}"
        );
        Err(Error::invalid(field, message))
    }
}

#[cfg(test)]
mod tests {
    use super::super::memory::Budgets;
    use super::*;
    use crate::request::{Batch, DealSpec, Request};
    use crate::workspace::Scratch;

    #[test]
    fn a_cap_on_rows_fails_a_search_only_at_the_match_that_passes_it() {
        let spec = DealSpec {
            condition: Some("1".into()),
            ..DealSpec::new("bridge")
        };
        for (end, passes) in [(9, false), (10, true)] {
            let request = Request {
                chance: 1.into(),
                span: Span::new(7, None, Some(end)),
                ..Request::new(spec.clone())
            };
            let plan = request.validate().unwrap();
            let inner = Mapped::new(plan.parts.selection.clone(), |batch: &Batch| batch.len());
            let (stage, mut quota) = Caps {
                rows: Some(2),
                tries: None,
            }
            .apply(
                &plan,
                inner,
                Arc::new(Budgets::new(&Config::default()).for_call()),
            )
            .unwrap();
            let mut chunk = MappedChunk::default();
            stage
                .map(7..end, &mut chunk, Scratch::default().workspace())
                .unwrap();
            assert!(stage.merge(&mut quota, &mut chunk).unwrap().is_break());
            assert_eq!(chunk.rows.selected, Some(vec![7, 8]));
            assert_eq!(quota.progress.next_index(), 9);
            assert_eq!(stage.finish(&quota).is_err(), passes);
        }
    }
}
