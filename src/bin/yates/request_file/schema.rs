//! The messages of `proto/yates/file/v1/request_file.proto`.

/// The latest. Version 1 has no member `literal`, and is read as if that were set.
pub(super) const VERSION: u32 = 2;

include!(concat!(env!("OUT_DIR"), "/request_file/yates.file.v1.rs"));
