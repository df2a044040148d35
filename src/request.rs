//! One request under every front end. The command, the server, Python and the builders all take these steps:
//!
//! 1. A [`Request`] is plain data: what to make, the seed or key, and the range.
//! 2. Validating it gives a [`Plan`], which can't be invalid.
//! 3. A [`Runner`] says where the plan runs. The [`Run`] hands each [`Batch`] of rows to your function on
//!    a worker, and yields the results in order.
//!
//! ```
//! use yates::request::{Batch, PermuteSpec, Request, Runner};
//!
//! let mut request = Request::new(PermuteSpec::new(20));
//! request.chance.seed = Some(42);
//! request.span.count = Some(100_000);
//! let plan = request.validate()?;
//!
//! let count_derangements = |batch: &Batch| {
//!     batch.rows().filter(|row| row.values().zip(0..).all(|(value, place)| value != place)).count()
//! };
//! let run = plan.run(&Runner::current_pool(), count_derangements)?;
//! let derangements = run.sum::<Result<usize, _>>()?;
//! assert!((36_000..37_500).contains(&derangements)); // 1 / e of them
//! # Ok::<(), yates::Error>(())
//! ```

pub use yates_core::{
    Batch, BatchSums, Chance, DealSpec, Matches, Origin, PermuteSpec, Plan, Progress, Remote,
    RemoteBatch, RemoteCall, Request, Row, Run, Runner, Scratch, Span, Spawner, Stop, Subject,
    TallyRun, TallySpec, Task, Window, Work,
};
