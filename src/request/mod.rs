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

mod drought;
mod fill;
mod mapped;
mod matches;
#[cfg(feature = "server")]
mod needs;
mod plain;
mod plan;
mod progress;
mod quota;
mod remainder;
mod remote;
mod retries;
mod row_run;
mod runner;
mod selection;
mod span;
mod tally_run;
mod work;

pub(crate) use self::mapped::Mapped;
#[cfg(feature = "server")]
pub(crate) use self::mapped::MappedChunk;
pub use self::matches::Matches;
pub use self::plain::{Request, Subject};
pub use self::plan::Plan;
#[cfg(feature = "grpc")]
pub(crate) use self::plan::features;
pub use self::progress::Progress;
pub(crate) use self::quota::Quota;
pub use self::remainder::Remainder;
#[cfg(feature = "grpc")]
pub(crate) use self::remainder::{check as check_message, fault as message_fault};
#[cfg(feature = "grpc")]
pub(crate) use self::remote::{Remote, RemoteRows, RemoteTallies};
pub use self::retries::Retries;
pub use self::row_run::Run;
pub use self::runner::Runner;
pub(crate) use self::selection::Selection;
pub use self::span::Span;
pub use self::tally_run::TallyRun;
pub use self::work::Work;
pub use crate::cards::DealSpec;
pub use crate::condition::tally::TallySpec;
pub use crate::permute::PermuteSpec;
pub use crate::rows::{Batch, Row};
pub use crate::run::thread_count;
pub use crate::words::{Chance, Origin};
pub use crate::workspace::Stop;
