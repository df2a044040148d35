//! The integer types of a caller's buffer.

/// An integer type that rows can be written as: `u8` to `u64`, `i8` to `i64`, and `usize`.
pub trait Item: sealed::Integer {}

mod sealed {
    pub trait Integer: bytemuck::Pod + Send {
        const MAX: u64;

        fn from_value(value: u32) -> Self;
    }
}

macro_rules! items {
    ($($integer:ty)*) => {$(
        impl sealed::Integer for $integer {
            const MAX: u64 = <$integer>::MAX as u64;

            #[inline]
            fn from_value(value: u32) -> Self {
                value as Self
            }
        }
        impl Item for $integer {}
    )*};
}
items!(u8 u16 u32 u64 usize i8 i16 i32 i64);
