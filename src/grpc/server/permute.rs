//! `Permute`: from a request to its replies.

use std::io::{self, Write};
use std::sync::Arc;

use hyper::body::Bytes;
use prost::Message;
use tonic::Status;

use super::call::{Call, Terms};
use super::method::{Replies, decode};
use super::preface::Preface;
use super::rows::{ENVELOPE_BYTES, is_packed, replies};
use crate::error::require;
use crate::grpc::proto::{Permutation, PermuteRequest, PermuteResponse};
use crate::job::Job;
use crate::rows::{Batch, Encoder, Source, unpack, with_width};
use crate::{Error, Permutations};

/// The keys and lengths around a readable row's values.
const ROW_ENVELOPE_BYTES: usize = 12;

pub(super) fn start(bytes: Bytes, call: &Call) -> Result<Box<dyn Replies>, Status> {
    let request: PermuteRequest = decode(bytes)?;
    let packed = is_packed(request.encoding)?;
    let (spec, span) = request.into_spec()?;
    call.note_terms(Terms {
        size: Some(spec.size),
        take: spec.take,
        first: Some(spec.first),
        ..Terms::of(&spec.chance, span)
    });
    call.reserve(spec.table_bytes())?;
    let job = Job::permute(&spec, span)?;
    let preface = Preface::new(job.source.origin(), spec.chance.key.is_none(), job.warnings.clone());
    call.note_preface(&preface);

    let row_bytes = if packed { job.source.packed_row_bytes() } else { longest_varints(&job.source) };
    let extra_bytes = ENVELOPE_BYTES + preface.bytes();
    let field = if spec.take.is_some() { "take" } else { "size" };
    require_fit(field, job.source.row_len(), row_bytes, extra_bytes, call.state.config.max_message_size)?;

    let readable = (!packed).then(|| Arc::new(Readable(job.source.clone())) as Arc<dyn Encoder>);
    let describe = move |batch: &Batch, Preface { seed, commitment, key, warnings }| {
        let (start, count) = (Some(batch.covered.start), batch.len() as u32);
        PermuteResponse { seed, commitment, key, start, count, warnings, ..Default::default() }
            .encode_to_vec()
    };
    replies(job, preface, readable, describe, call)
}

fn require_fit(
    field: &'static str,
    row_len: usize,
    row_bytes: usize,
    extra: usize,
    limit: usize,
) -> Result<(), Error> {
    require!(
        row_bytes + extra <= limit,
        field,
        "{field} is {row_len}, so a row can need {row_bytes} bytes, but a message holds at most {limit}: \
         keep fewer values with take"
    );
    Ok(())
}

struct Readable(Permutations);

impl Encoder for Readable {
    fn encode(&self, batch: &Batch, _rows_before: u64, out: &mut dyn Write) -> io::Result<()> {
        // Messages that are joined read as one, with all their rows.
        let mut message =
            PermuteResponse { permutations: vec![Permutation::default()], ..Default::default() };
        let mut bytes = Vec::new();
        for (_, row) in batch.rows(self.0.packed_row_bytes()) {
            let values = &mut message.permutations[0].values;
            values.clear();
            with_width!(self.0.packed_width(), N => values.extend(row.as_chunks::<N>().0.iter().copied().map(unpack)));
            bytes.clear();
            message.encode(&mut bytes)?;
            out.write_all(&bytes)?;
        }
        Ok(())
    }

    fn row_bytes(&self) -> Option<usize> {
        Some(longest_varints(&self.0) + ROW_ENVELOPE_BYTES)
    }
}

/// The bytes of a readable row that holds the highest values.
fn longest_varints(permutations: &Permutations) -> usize {
    let values = u64::from(permutations.max_value()) + 1;
    let take = permutations.row_len() as u64;
    // A value takes one byte, and one more for each power of 128 that it reaches.
    let reaching = |power: u32| values.saturating_sub(128u64.pow(power)).min(take);
    (take + (1..5).map(reaching).sum::<u64>()) as usize
}
