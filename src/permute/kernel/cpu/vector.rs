//! The few vector operations that the kernel needs, behind safe functions.
//!
//! A [`Vector`] is 32 bytes in two halves that never mix. Only a [`Cpu`] makes one, and only
//! detection makes a `Cpu`, so holding either proves that the instructions exist.
//!
//! The operations whose names don't say it all:
//! - `a.narrow(b)`: the 16-bit lanes of `a` and then of `b`, all below 256, as bytes.
//! - `a.replace(old, new)`: `new` in each byte where `a` equals `old`, and `a` elsewhere.
//! - `table.look_up(index)`: `table[index]` for each byte, or 0 for an index above 15.
//! - `a.zip_u8(b)`: lanes from `a` and `b` in turn, the low ones first.

#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
mod arch;

use std::sync::LazyLock;

pub use self::arch::Vector;

#[derive(Clone, Copy)]
pub struct Cpu(());

impl Cpu {
    /// `None` if this CPU lacks the instructions, or `YATES_NO_VECTOR` is set.
    pub fn detect() -> Option<Self> {
        static USABLE: LazyLock<bool> =
            LazyLock::new(|| arch::detected() && std::env::var_os("YATES_NO_VECTOR").is_none());
        USABLE.then_some(Self(()))
    }
}

/// Stores the low halves and then the high halves, each `stride` bytes after the last.
#[inline(always)]
pub fn store_rows(rows: [Vector; 16], stride: usize, out: &mut [u8]) {
    assert!(stride <= 256 && 31 * stride + 16 <= out.len());
    for half in 0..2 {
        for (row, vector) in rows.iter().enumerate() {
            let from = (16 * half + row) * stride;
            // SAFETY: the assertion covers the last of these stores.
            unsafe { out.get_unchecked_mut(from..from + 16) }.copy_from_slice(&vector.half(half));
        }
    }
}
