//! The memory that calls share, and the rules for taking some.
//!
//! A share is owned by what it pays for. So it goes back when that is freed, which may be before or after its call ends.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use tonic::Status;

use super::budget::{Budget, Share};
use super::config::Config;

/// What a call may hold on the strength of its slot alone: a small request, its tables and a first chunk.
const SLOT_BYTES: usize = 32 << 10;

/// A need up to this size may also be met from the memory for chunks, so that long rows can't crowd it out.
const MAX_ORDINARY_BYTES: usize = 512 << 10;

/// More than a stream of health or reflection holds.
const SIDE_STREAM_BYTES: usize = 32 << 10;

pub(crate) struct Budgets {
    /// Streams earn parts of it by reading. It also pays for a connection's further streams of health and reflection.
    chunks: Arc<Budget>,
    /// For what a call can't do without: long rows, large requests and their tables.
    long_rows: Arc<Budget>,
    /// Unread requests may take only half of the memory for long rows, so that they can then be built.
    uploads: Arc<Budget>,
    /// Half of the memory for chunks is kept for even parts, so that every stream can earn this much.
    sure_chunk_bytes: usize,
}

/// What one call holds, until its tables are freed and its last frame has left.
pub(crate) struct CallMemory {
    /// Of what its slot allows.
    slot_bytes_used: AtomicUsize,
    chunks: Share,
    long_rows: Share,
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
            chunks: self.chunks.share(),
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

    /// The memory for a request's bytes, beyond what its slot allows.
    pub fn reserve_upload(&self, bytes: usize) -> Result<Vec<Share>, Status> {
        if bytes <= SLOT_BYTES {
            return Ok(Vec::new());
        }
        if bytes <= MAX_ORDINARY_BYTES
            && let Some(share) = self.chunks.take(bytes)
        {
            return Ok(vec![share]);
        }
        let take = |budget: &Arc<Budget>| budget.take(bytes).ok_or_else(|| self.lacking(bytes));
        Ok(vec![take(&self.uploads)?, take(&self.long_rows)?])
    }

    /// Adds memory that only makes a call faster to what it holds, if there is enough.
    pub fn grow_window(&self, held: &CallMemory, bytes: usize) -> bool {
        if held.chunks.bytes() + bytes <= self.sure_chunk_bytes {
            held.chunks.grow(bytes)
        } else {
            held.chunks.grow_if_plenty(bytes)
        }
    }

    /// Adds memory that a call can't do without to what it holds.
    pub fn reserve(&self, held: &CallMemory, bytes: usize) -> Result<(), Status> {
        self.reserve_part(held, bytes, bytes)
    }

    /// Like `reserve`, for one step of a need that grows, and has now come to `whole` bytes.
    pub fn reserve_part(
        &self,
        held: &CallMemory,
        bytes: usize,
        whole: usize,
    ) -> Result<(), Status> {
        if held.slot_bytes_used.load(Relaxed) + bytes <= SLOT_BYTES {
            held.slot_bytes_used.fetch_add(bytes, Relaxed);
            return Ok(());
        }
        let is_ordinary = whole <= MAX_ORDINARY_BYTES;
        if held.long_rows.grow(bytes) || is_ordinary && held.chunks.grow(bytes) {
            return Ok(());
        }
        Err(self.lacking(held.long_rows.bytes() + bytes))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_latecomer_gets_its_sure_part_once_half_of_the_memory_is_taken() {
        let budgets = Budgets::new(&Config::default());
        let [first, late] = [budgets.for_call(), budgets.for_call()];
        assert!(budgets.grow_window(&first, 96 << 20) && !budgets.grow_window(&first, 1));
        assert!(budgets.grow_window(&late, 192 << 10) && !budgets.grow_window(&late, 1));
        drop(first);
        assert!(budgets.grow_window(&late, 1 << 20));
    }
}
