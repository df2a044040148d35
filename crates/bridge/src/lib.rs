//! Bridge for Yates: numbered boards, PBN and LIN both ways, checking boards, and the scripts of `dealer`.
//!
//! Programs use it through the crate `yates`.

mod board_check;
mod boards;
mod boards_file;
mod dealer;
mod lin_writer;
mod pbn_writer;
pub mod reading;

pub use self::board_check::BoardCheck;
pub use self::boards::{Board, Boards, as_pbn_date, require_bridge};
pub use self::dealer::Script;
pub use self::lin_writer::LinWriter;
pub use self::pbn_writer::PbnWriter;
