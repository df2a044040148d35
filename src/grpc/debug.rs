//! `Debug` for the messages that can hold a key, which it leaves out.

use std::fmt;

macro_rules! debug_without_key {
    ($message:ident: $($field:ident)*) => {
        impl fmt::Debug for super::proto::$message {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                let Self { key, $($field),* } = self;
                formatter
                    .debug_struct(stringify!($message))
                    $(.field(stringify!($field), $field))*
                    .field("key", &if key.is_empty() { "" } else { "…" })
                    .finish()
            }
        }
    };
}

// `build.rs` lists their other fields.
include!(concat!(env!("OUT_DIR"), "/debug_without_key.rs"));
