//! [`Vector`] for x86-64 with AVX2.

use std::arch::x86_64::*;

use super::Cpu;

pub(super) fn detected() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")
}

#[derive(Clone, Copy)]
pub struct Vector(__m256i);

/// Defines functions whose receiver proves that AVX2 is there.
macro_rules! operations {
    ($(fn $name:ident($this:ident $(, $argument:ident: $kind:ty)*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        pub fn $name($this $(, $argument: $kind)*) -> $result {
            // SAFETY: a `Cpu` or `Vector` exists only after detection, and no body touches memory.
            unsafe { $body }
        }
    )*};
}

impl Cpu {
    /// Runs `work` compiled for this CPU. It must be inlined all the way down to gain from that.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,bmi2")]
        fn enabled<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: a `Cpu` exists only after both features were detected.
        unsafe { enabled(work) }
    }

    operations! {
        fn bytes(self, value: u8) -> Vector { Vector(_mm256_set1_epi8(value as i8)) }
        fn shorts(self, value: u16) -> Vector { Vector(_mm256_set1_epi16(value as i16)) }
        fn load_halves(self, low: &[u8; 16], high: &[u8; 16]) -> Vector {
            Vector(_mm256_set_m128i(bytemuck::cast(*high), bytemuck::cast(*low)))
        }
    }
}

impl Vector {
    operations! {
        fn add_u8(self, other: Self) -> Self { Self(_mm256_add_epi8(self.0, other.0)) }
        fn add_u16(self, other: Self) -> Self { Self(_mm256_add_epi16(self.0, other.0)) }
        fn sub_u16(self, other: Self) -> Self { Self(_mm256_sub_epi16(self.0, other.0)) }
        fn saturating_sub_u16(self, other: Self) -> Self {
            Self(_mm256_subs_epu16(self.0, other.0))
        }
        fn min_u16(self, other: Self) -> Self { Self(_mm256_min_epu16(self.0, other.0)) }
        fn mul_low_u16(self, other: Self) -> Self { Self(_mm256_mullo_epi16(self.0, other.0)) }
        fn mul_high_u16(self, other: Self) -> Self { Self(_mm256_mulhi_epu16(self.0, other.0)) }
        fn shift_right_u16(self, bits: u16) -> Self {
            Self(_mm256_srl_epi16(self.0, _mm_cvtsi32_si128(bits.into())))
        }
        fn narrow(self, other: Self) -> Self { Self(_mm256_packus_epi16(self.0, other.0)) }
        fn replace(self, old: Self, new: Self) -> Self {
            Self(_mm256_blendv_epi8(self.0, new.0, _mm256_cmpeq_epi8(self.0, old.0)))
        }
        fn look_up(self, index: Self) -> Self {
            // An index above 15 gets its top bit set, which selects 0.
            Self(_mm256_shuffle_epi8(self.0, _mm256_adds_epu8(index.0, _mm256_set1_epi8(0x70))))
        }
        fn zip_u8(self, other: Self) -> [Self; 2] {
            let low = _mm256_unpacklo_epi8(self.0, other.0);
            let high = _mm256_unpackhi_epi8(self.0, other.0);
            [Self(low), Self(high)]
        }
        fn zip_u16(self, other: Self) -> [Self; 2] {
            let low = _mm256_unpacklo_epi16(self.0, other.0);
            let high = _mm256_unpackhi_epi16(self.0, other.0);
            [Self(low), Self(high)]
        }
        fn half(self, half: usize) -> [u8; 16] {
            bytemuck::cast(match half {
                0 => _mm256_castsi256_si128(self.0),
                _ => _mm256_extracti128_si256::<1>(self.0),
            })
        }
    }
}
