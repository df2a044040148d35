//! The messages of `proto/yates/file/v1/request_file.proto`.

pub(super) const VERSION: u32 = 1;

include!(concat!(env!("OUT_DIR"), "/request_file/yates.file.v1.rs"));
