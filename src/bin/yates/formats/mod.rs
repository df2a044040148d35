//! File formats: from batches of rows to bytes.

mod boards;
mod encoder;
mod escaping;
mod hands;
mod lines;
mod npy;
mod tally;
mod text;

pub(crate) use self::encoder::{Encoder, Raw, certain_rows};
pub(crate) use self::escaping::safe_to_show;
pub(crate) use self::hands::HandLines;
pub(crate) use self::lines::Lines;
pub(crate) use self::npy::{Dtype, Npy};
pub(crate) use self::tally::TallyReport;
pub(crate) use self::text::DealsAsText;
