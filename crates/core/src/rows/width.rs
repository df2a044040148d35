//! Values as little-endian bytes.

/// The bytes of one little-endian value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Width {
    One = 1,
    Two = 2,
    Four = 4,
    Eight = 8,
}

impl Width {
    /// The narrowest width for values up to `max`.
    pub fn holding(max: u64) -> Self {
        match max {
            0..=0xff => Self::One,
            0x100..=0xffff => Self::Two,
            0x1_0000..=0xffff_ffff => Self::Four,
            _ => Self::Eight,
        }
    }

    pub fn bytes(self) -> usize {
        self as usize
    }
}

/// Evaluates `$body` with the constant `$bytes` set to the bytes of `$width`.
macro_rules! with_width {
    ($width:expr, $bytes:ident => $body:expr) => {
        with_width!(@each $width, $bytes, $body, One Two Four Eight)
    };
    (@each $width:expr, $bytes:ident, $body:expr, $($name:ident)*) => {
        match $width {
            $($crate::rows::Width::$name => {
                const $bytes: usize = $crate::rows::Width::$name as usize;
                $body
            })*
        }
    };
}
pub(crate) use with_width;

/// `value` in `N` little-endian bytes.
#[inline(always)]
pub(crate) fn pack<const N: usize>(value: u32) -> [u8; N] {
    *u64::from(value)
        .to_le_bytes()
        .first_chunk()
        .expect("no width is above 8")
}

/// The inverse of [`pack`].
#[inline(always)]
pub(crate) fn unpack<const N: usize>(bytes: [u8; N]) -> u32 {
    let mut wide = [0; 8];
    wide[..N].copy_from_slice(&bytes);
    u64::from_le_bytes(wide) as u32
}
