//! What a format of rows has to do.

use std::io::{self, Write};

use yates::request::{Batch, Plan};

/// The values encoded between writes, so that a long row needs no long buffer.
pub(super) const PIECE_VALUES: usize = 4096;

pub(crate) trait Encoder: Send + Sync + 'static {
    /// What comes before `rows` rows.
    fn header(&self, _rows: u64) -> Vec<u8> {
        Vec::new()
    }

    /// Whether the header depends on the number of rows.
    fn states_count(&self) -> bool {
        false
    }

    /// Whether a row's bytes depend on how many came before it.
    fn numbers_rows(&self) -> bool {
        false
    }

    fn encode(&self, batch: &Batch, rows_before: u64, out: &mut dyn Write) -> io::Result<()>;

    /// About the most bytes that a row becomes. `None` if it is best encoded only as it is written.
    fn row_bytes(&self) -> Option<usize>;
}

/// The packed bytes themselves.
pub(crate) struct Raw;

impl Encoder for Raw {
    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(batch.bytes())
    }

    fn row_bytes(&self) -> Option<usize> {
        None
    }
}

/// The number of rows, unless fewer may come. Running out of indexes from below 2^63 takes millennia.
pub(crate) fn certain_rows(plan: &Plan) -> Option<u64> {
    let (span, outlook) = (plan.span(), plan.outlook());
    let may_end_early = outlook.is_search() && (span.end.is_some() || span.start > u64::MAX / 2);
    (!may_end_early).then(|| outlook.most_rows())
}

/// The memory in which a worker may encode a row of `bytes`. A longer one is encoded as it is written,
/// so that its text is never in memory as a whole.
pub(super) fn if_short(bytes: usize) -> Option<usize> {
    (bytes <= 32 << 20).then_some(bytes)
}
