//! File formats: from batches of rows to bytes.

mod boards;
mod dtype;
mod encoder;
mod escaping;
mod hands;
mod lines;
mod npy;
mod parquet;
mod tally;
mod text;

pub(crate) use self::dtype::Dtype;
pub(crate) use self::encoder::{Encoder, Raw, certain_rows};
pub(crate) use self::escaping::safe_to_show;
pub(crate) use self::hands::HandLines;
pub(crate) use self::lines::Lines;
pub(crate) use self::npy::Npy;
pub(crate) use self::parquet::{Gathering, Parquet, Rows};
pub(crate) use self::tally::TallyReport;
pub(crate) use self::text::DealsAsText;
