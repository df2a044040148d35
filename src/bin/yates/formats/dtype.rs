//! The integer types of formats that have them.

use yates::Error;
use yates_input::require;

/// numpy's integer types.
#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Dtype {
    Int8,
    Int16,
    Int32,
    // Narrow integers wrap silently in numpy.
    #[default]
    Int64,
    Uint8,
    Uint16,
    Uint32,
    Uint64,
}

impl Dtype {
    pub(super) fn is_signed(self) -> bool {
        (self as u8) < Self::Uint8 as u8
    }

    pub(super) fn bytes(self) -> usize {
        1 << (self as usize % 4)
    }

    pub(super) fn require_holds(self, max: u32) -> Result<(), Error> {
        let name = format!("{self:?}").to_lowercase();
        let limit = u64::MAX >> (64 - 8 * self.bytes() + usize::from(self.is_signed()));
        require!(
            u64::from(max) <= limit,
            "dtype is {name}, which stops at {limit}, but values go up to {max}"
        );
        Ok(())
    }
}
