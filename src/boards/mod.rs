//! Bridge deals as numbered boards, and files of them in PBN.

mod pbn;

pub use self::pbn::PbnWriter;
pub(crate) use self::pbn::dotted;
pub use crate::cards::{Board, Boards, Seat, Vulnerable};
