//! The request as an output file carries it. Python's `_request_file.py` writes the same text.

use yates::Error;
use yates::request::{Plan, Subject};
use yates_core::text::without_keys;

use super::{json, schema};
use crate::flags::boards::BoardFlags;

/// More labels than these would make a footer that every reader is slow to open.
const MAX_STRATA_LABELS: usize = 1_000_000;

/// A request file, on one line and with its members sorted. For a key it has only the commitment.
pub(crate) fn metadata_of(plan: &Plan) -> Result<Option<String>, Error> {
    if let Subject::Permutations(spec) = plan.subject()
        && spec.strata.as_ref().map_or(0, Vec::len) > MAX_STRATA_LABELS
    {
        return Ok(None);
    }
    let mut file = schema::RequestFile::of_rows(plan, &BoardFlags::default())?;
    file.yates = schema::VERSION;
    file.commitment = plan.origin().key().map(|key| key.commitment().into());
    Ok(Some(without_keys(&json::write_sorted(&file))))
}
