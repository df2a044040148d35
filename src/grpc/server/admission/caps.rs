//! The operator's limits on the rows and tries of one call.

use std::ops::{ControlFlow, Range};

use crate::Error;
use crate::error::require;
use crate::request::{Mapped, MappedChunk, Plan, Quota, Span};
use crate::run::{Cost, Stage};
use crate::workspace::Workspace;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Caps {
    pub rows: Option<u64>,
    pub tries: Option<u64>,
}

/// A stage that fails a search where it passes a cap.
pub(crate) struct Capped<T> {
    pub inner: Mapped<T>,
    most_rows: u64,
    span: Span,
}

impl Caps {
    /// Refuses what is sure to pass a cap. Otherwise gives the stage to run, and its first state.
    pub fn apply<T>(self, plan: &Plan, inner: Mapped<T>) -> Result<(Capped<T>, Quota), Error> {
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
            return self.inner.merge(quota, chunk);
        };
        chunk
            .rows
            .end_before(one_too_many, &*self.inner.selection.source);
        self.inner
            .merge(quota, chunk)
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
                subject: spec.clone().into(),
                chance: 1.into(),
                span: Span::new(7, None, Some(end)),
            };
            let plan = request.validate().unwrap();
            let inner = Mapped::new(plan.parts.selection.clone(), |batch: &Batch| batch.len());
            let (stage, mut quota) = Caps {
                rows: Some(2),
                tries: None,
            }
            .apply(&plan, inner)
            .unwrap();
            let mut chunk = MappedChunk::default();
            stage
                .map(7..end, &mut chunk, Scratch::default().workspace())
                .unwrap();
            assert!(stage.merge(&mut quota, &mut chunk).unwrap().is_break());
            assert_eq!((chunk.output, quota.progress.next_index()), (Some(2), 9));
            assert_eq!(stage.finish(&quota).is_err(), passes);
        }
    }
}
