//! A job's chunks as a response stream. The connection pulls it, so there is no producer that could be
//! lost, and it ends OK only after the last chunk.

use std::sync::Arc;
use std::time::Duration;

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use tonic::Status;

use super::call::{Call, shutting_down};
use super::job::{DEPTH, Job, Plan};
use crate::rows::CHUNK_BYTES;

/// The encoded chunks that tonic, hyper and h2 can hold between them.
const CHUNKS_IN_TRANSPORT: usize = 3;

pub(super) type Messages<M> = BoxStream<'static, Result<M, Status>>;

pub(super) fn messages<J: Job>(
    job: J,
    mut plan: Plan,
    timeout: Option<Duration>,
    call: Arc<Call>,
) -> Result<Messages<J::Message>, Status> {
    call.seed.get_or_init(|| plan.seed);
    let chunk_bytes = plan.chunk_rows * plan.row_bytes;
    let chunks_held =
        (plan.indexes.end - plan.indexes.start).min((DEPTH + CHUNKS_IN_TRANSPORT) as u64) as usize;
    // An ordinary stream's memory is covered by its slot.
    if chunk_bytes.max(plan.table_bytes) > CHUNK_BYTES {
        call.reserve((chunks_held + 1) * chunk_bytes + plan.table_bytes)?;
    }
    let mut warnings = std::mem::take(&mut plan.warnings);
    let mut warn = move |mut message| {
        J::warnings(&mut message).append(&mut warnings);
        message
    };
    if plan.indexes.is_empty() {
        return Ok(Box::pin(futures_util::stream::iter([Ok(warn(job.message(plan.indexes)?))])));
    }
    let deadline = timeout.and_then(|timeout| call.began.checked_add(timeout));
    let chunks = job.messages(plan, &call.state.workers).map_ok(warn);
    Ok(Box::pin(futures_util::stream::try_unfold((chunks, call), move |(mut chunks, call)| async move {
        let message = tokio::select! {
            biased;
            () = call.state.ending.cancelled() => return Err(shutting_down()),
            Some(()) = futures_util::future::OptionFuture::from(deadline.map(tokio::time::sleep_until)) => {
                return Err(Status::deadline_exceeded("the deadline passed before all rows were sent"));
            }
            message = chunks.next() => message.transpose()?,
        };
        Ok(message
            .inspect(|message| call.note_rows(J::rows(message)))
            .map(|message| (message, (chunks, call))))
    })))
}
