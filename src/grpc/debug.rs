//! `Debug` for the messages that can hold a key, which it leaves out.

use std::fmt;

use super::proto::{DealRequest, DealResponse, PermuteRequest, PermuteResponse, TallyResponse};

macro_rules! debug_without_key {
    ($($message:ident { $($field:ident)* })*) => {$(
        impl fmt::Debug for $message {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                let Self { key, $($field),* } = self;
                formatter
                    .debug_struct(stringify!($message))
                    $(.field(stringify!($field), $field))*
                    .field("key", &if key.is_empty() { "" } else { "…" })
                    .finish()
            }
        }
    )*};
}

debug_without_key! {
    PermuteRequest { size seed stream start count encoding algorithm take first strata salt }
    PermuteResponse { seed start count permutations packed commitment warnings }
    DealRequest {
        game seed stream start count encoding algorithm players hands cards decks jokers give dead condition end salt
    }
    DealResponse { seed next_start count deals packed indexes hands commitment warnings }
    TallyResponse { seed next_start tried matched averages frequencies commitment warnings }
}
