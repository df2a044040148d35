//! The one driver: a range of indexes in chunks on rayon, in order, bounded and cancellable.
//!
//! It is handed a [`Stage`], and its reader then takes chunk after chunk. The reader drives everything: a
//! chunk is queued only when there is room for its result, so no worker waits for a slow reader, and a
//! reader that goes away leaves no work behind.

#[cfg(feature = "server")]
mod budget;
mod cost;
mod driver;
#[cfg(feature = "server")]
mod growth;
mod helpers;
mod pace;
mod queue;
#[cfg(feature = "server")]
mod scheduler;
mod scratches;
mod stage;
#[cfg(all(test, feature = "server"))]
mod tests;
#[cfg(feature = "server")]
mod turns;
mod workers;

#[cfg(feature = "server")]
pub(crate) use self::budget::{Budget, Share};
pub(crate) use self::cost::Cost;
pub(crate) use self::driver::Driver;
#[cfg(feature = "server")]
pub(crate) use self::growth::EarnedPace;
pub(crate) use self::helpers::Helpers;
pub(crate) use self::pace::FullPace;
#[cfg(feature = "server")]
pub(crate) use self::scheduler::{Account, Scheduler};
pub(crate) use self::scratches::Scratches;
pub(crate) use self::stage::Stage;
#[cfg(feature = "server")]
pub(crate) use self::turns::Length;
pub use self::workers::thread_count;
pub(crate) use self::workers::{Workers, catching_panics};
