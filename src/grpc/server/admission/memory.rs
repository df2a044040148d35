//! The memory that calls share, and the rules for taking some.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tonic::Status;

use crate::grpc::server::config::Config;
use crate::run::{Budget, Share};

/// What a call may hold on the strength of its slot alone: a small request, its tables and a first chunk.
const SLOT_BYTES: usize = 32 << 10;

/// A need up to this size may also be met from the memory for chunks, so that long rows can't crowd it out.
const MAX_ORDINARY_BYTES: usize = 512 << 10;

/// More than a stream of health or reflection holds.
const SIDE_STREAM_BYTES: usize = 32 << 10;

pub(crate) struct Budgets {
    /// Streams earn parts of it by reading.
    chunks: Arc<Budget>,
    /// For what a call can't do without: long rows, large requests and their tables.
    long_rows: Arc<Budget>,
    /// Unread requests may take only half of the memory for long rows, so that they can then be built.
    uploads: Arc<Budget>,
    /// Half of the memory for chunks is kept for even parts, so that every stream can earn this much.
    pub sure_chunk_bytes: usize,
}

/// What one call holds, until its tables are freed and its last frame has left.
pub(crate) struct CallMemory {
    /// Of what its slot allows.
    slot_bytes_used: AtomicUsize,
    pub chunks: Arc<Share>,
    long_rows: Share,
}

/// The memory of a request's bytes, which goes back when this is dropped.
#[expect(dead_code, reason = "the shares are only held")]
pub(crate) enum Upload {
    InSlot,
    Ordinary(Share),
    Large {
        of_uploads: Share,
        of_long_rows: Share,
    },
}

impl Budgets {
    pub fn new(config: &Config) -> Self {
        Self {
            chunks: Budget::new(config.chunk_bytes()),
            long_rows: Budget::new(config.long_row_bytes()),
            uploads: Budget::new((config.long_row_bytes() / 2).max(config.max_message_size)),
            sure_chunk_bytes: config.chunk_bytes() / 2 / config.max_streams as usize,
        }
    }

    pub fn for_call(&self) -> CallMemory {
        CallMemory {
            slot_bytes_used: AtomicUsize::new(0),
            chunks: Arc::new(self.chunks.share()),
            long_rows: self.long_rows.share(),
        }
    }

    pub fn reserve_side_stream(&self) -> Result<Share, Status> {
        let share = self.chunks.share();
        if share.grow_if_plenty(SIDE_STREAM_BYTES) {
            return Ok(share);
        }
        Err(Status::resource_exhausted(
            "there is no memory for more streams of health or reflection on this connection",
        ))
    }

    pub fn reserve_upload(&self, bytes: usize) -> Result<Upload, Status> {
        if bytes <= SLOT_BYTES {
            return Ok(Upload::InSlot);
        }
        if bytes <= MAX_ORDINARY_BYTES
            && let Some(share) = self.chunks.take(bytes)
        {
            return Ok(Upload::Ordinary(share));
        }
        let of_uploads = self
            .uploads
            .take(bytes)
            .ok_or_else(|| self.lacking(bytes))?;
        let of_long_rows = self
            .long_rows
            .take(bytes)
            .ok_or_else(|| self.lacking(bytes))?;
        Ok(Upload::Large {
            of_uploads,
            of_long_rows,
        })
    }

    /// Adds memory that a call can't do without to what it holds.
    pub fn reserve(&self, held: &CallMemory, bytes: usize) -> Result<(), Status> {
        let fits_the_slot = held.slot_bytes_used.load(Relaxed) + bytes <= SLOT_BYTES;
        if fits_the_slot {
            held.slot_bytes_used.fetch_add(bytes, Relaxed);
            return Ok(());
        }
        let Err(lacking) = self.reserve_long(held, bytes) else {
            return Ok(());
        };
        if bytes > MAX_ORDINARY_BYTES {
            return Err(lacking);
        }
        held.chunks.grow(bytes).then_some(()).ok_or(lacking)
    }

    /// Like `reserve`, but only from the memory for long rows. So it suits what grows in many small steps.
    pub fn reserve_long(&self, held: &CallMemory, bytes: usize) -> Result<(), Status> {
        if held.long_rows.grow(bytes) {
            Ok(())
        } else {
            Err(self.lacking(held.long_rows.bytes() + bytes))
        }
    }

    fn lacking(&self, bytes: usize) -> Status {
        let limit = self.long_rows.total();
        let message = format!("this stream needs {bytes} of the {limit} bytes of long-row-memory");
        if bytes > limit {
            Status::failed_precondition(message)
        } else {
            Status::resource_exhausted(message + ", and others are using it: try again later")
        }
    }
}
