//! File formats: from packed rows to bytes.

mod dealer;
mod dealer_report;
mod destination;
mod draft;
mod hands;
mod lin;
mod lines;
mod list;
mod npy;
mod pbn;
mod pbn_games;
mod table;
mod tally;

pub(crate) use self::dealer::Printer;
pub(crate) use self::destination::Destination;
pub(crate) use self::lin::Lin;
pub(crate) use self::lines::Lines;
pub(crate) use self::list::{List, Spelling, Survey};
pub(crate) use self::npy::{Dtype, Npy};
pub(crate) use self::pbn_games::{Game, Games, hands_of};
pub(crate) use self::tally::TallyReport;
pub(crate) use self::{hands::HandLines, pbn::Pbn, table::Table};

/// The values encoded between writes, so that a long row needs no long buffer.
const PIECE_VALUES: usize = 4096;

/// The memory in which a worker may encode a row of `bytes`. A longer one is encoded as it is written,
/// so that its text is never in memory as a whole.
fn if_short(bytes: usize) -> Option<usize> {
    (bytes <= 32 << 20).then_some(bytes)
}
