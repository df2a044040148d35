//! [`Vector`] for 64-bit ARM, as two NEON registers.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::Cpu;

pub(super) fn detected() -> bool {
    cfg!(target_endian = "little") && std::arch::is_aarch64_feature_detected!("neon")
}

#[derive(Clone, Copy)]
pub struct Vector([[u8; 16]; 2]);

/// Defines functions that treat both halves alike. The body names the halves of its arguments.
macro_rules! operations {
    ($(fn $name:ident($this:ident $(, $other:ident)*) $body:block)*) => {$(
        #[inline(always)]
        pub fn $name(self $(, $other: Self)*) -> Self {
            Self([0, 1].map(|half| {
                let $this = cast(self.0[half]);
                $(let $other = cast($other.0[half]);)*
                // SAFETY: a `Vector` exists only after detection, and no body touches memory.
                cast(unsafe { $body })
            }))
        }
    )*};
}

impl Cpu {
    /// Runs `work`. NEON is part of the baseline, so nothing needs enabling.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }

    #[inline(always)]
    pub fn bytes(self, value: u8) -> Vector {
        Vector([[value; 16]; 2])
    }

    #[inline(always)]
    pub fn shorts(self, value: u16) -> Vector {
        Vector(cast([value; 16]))
    }

    #[inline(always)]
    pub fn load_halves(self, low: &[u8; 16], high: &[u8; 16]) -> Vector {
        Vector([*low, *high])
    }
}

impl Vector {
    operations! {
        fn add_u8(this, other) { vaddq_u8(this, other) }
        fn add_u16(this, other) { vaddq_u16(this, other) }
        fn sub_u16(this, other) { vsubq_u16(this, other) }
        fn saturating_sub_u16(this, other) { vqsubq_u16(this, other) }
        fn min_u16(this, other) { vminq_u16(this, other) }
        fn mul_low_u16(this, other) { vmulq_u16(this, other) }
        fn mul_high_u16(this, other) {
            let low = vmull_u16(vget_low_u16(this), vget_low_u16(other));
            vuzp2q_u16(cast(low), cast(vmull_high_u16(this, other)))
        }
        fn shift_each_u16(this, bits) { vshlq_u16(this, bits) }
        fn narrow(this, other) { vuzp1q_u8(this, other) }
        fn replace(this, old, new) { vbslq_u8(vceqq_u8(this, old), new, this) }
        fn look_up(this, index) { vqtbl1q_u8(this, index) }
        fn zip_low_u8(this, other) { vzip1q_u8(this, other) }
        fn zip_high_u8(this, other) { vzip2q_u8(this, other) }
        fn zip_low_u16(this, other) { vzip1q_u16(this, other) }
        fn zip_high_u16(this, other) { vzip2q_u16(this, other) }
    }

    #[inline(always)]
    pub fn shift_right_u16(self, bits: u16) -> Self {
        self.shift_each_u16(Self(cast([bits.wrapping_neg(); 16])))
    }

    #[inline(always)]
    pub fn zip_u8(self, other: Self) -> [Self; 2] {
        [self.zip_low_u8(other), self.zip_high_u8(other)]
    }

    #[inline(always)]
    pub fn zip_u16(self, other: Self) -> [Self; 2] {
        [self.zip_low_u16(other), self.zip_high_u16(other)]
    }

    #[inline(always)]
    pub fn half(self, half: usize) -> [u8; 16] {
        self.0[half]
    }
}
