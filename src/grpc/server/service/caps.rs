//! The operator's limits on the rows and tries of one call.

use yates_core::{invalid, require};

use crate::Error;
use crate::grpc::server::config::Config;
use crate::request::{Plan, Progress, Subject};

pub(super) struct Caps {
    pub rows: u64,
    pub tries: u64,
}

impl Caps {
    /// Refuses what is sure to pass a cap. A tally sends no rows, and permutations are no deals.
    pub fn on(plan: &Plan, config: &Config) -> Result<Self, Error> {
        let sends_rows = !matches!(plan.subject(), Subject::Tally(_));
        let tries_deals = !matches!(plan.subject(), Subject::Permutations(_));
        let rows = config.max_rows.filter(|_| sends_rows).unwrap_or(u64::MAX);
        let tries = config.max_tries.filter(|_| tries_deals).unwrap_or(u64::MAX);

        let span = plan.span();
        let field = if span.count.is_some() { "count" } else { "end" };
        let wanted = plan.outlook().most_rows();
        let may_give_fewer = plan.outlook().is_search() && span.end.is_some();
        require!(
            wanted <= rows || may_give_fewer,
            field,
            "count is {wanted}, but this server sends at most {rows} rows for a request"
        );
        require!(
            wanted <= tries,
            field,
            "that takes {wanted} deals or more, but this server tries at most {tries} for a request"
        );
        Ok(Self { rows, tries })
    }

    /// An error if a cap is what ended the run.
    pub fn check_end(&self, progress: Progress) -> Result<(), Error> {
        let rest = progress.rest();
        if rest.count == Some(0) || rest.end == Some(rest.start) {
            return Ok(());
        }
        let limit = if progress.tried() == self.tries {
            format!("tries at most {} deals", self.tries)
        } else {
            format!("sends at most {} rows", self.rows)
        };
        let field = if rest.end.is_some() { "end" } else { "count" };
        Err(invalid!(
            field,
            "this server {limit} for a request, so the search stopped at index {}",
            rest.start
        ))
    }
}
