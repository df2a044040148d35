//! From one vector for each position to rows of bytes.

use crate::permute::kernel::cpu::vector::{Cpu, Vector, store_parts};

/// The positions transposed together. A row's last store can overhang it by almost as many bytes.
pub(super) const SQUARE: usize = 16;

/// For each short `take`, which bytes to keep of rows that are padded to a power of two.
const WITHOUT_PADDING: [[u8; 16]; 9] = {
    let mut kept = [[0; 16]; 9];
    let mut take = 1usize;
    while take < kept.len() {
        let mut at = 0;
        while at < 16 {
            kept[take][at] = (at / take * take.next_power_of_two() + at % take) as u8;
            at += 1;
        }
        take += 1;
    }
    kept
};

/// Writes a row of `take` bytes for each lane. `values` has whole squares.
#[inline(always)]
pub(super) fn transpose<C: Cpu>(cpu: C, values: &[C::Vector], take: usize, out: &mut [u8]) {
    match take {
        1 => values[0].store(out),
        2 => transpose_short::<C, 2>(cpu, values, take, out),
        3..=4 => transpose_short::<C, 4>(cpu, values, take, out),
        5..=8 => transpose_short::<C, 8>(cpu, values, take, out),
        _ => {
            // Last positions first, so that what overhangs a row is overwritten by the next row's start.
            for (number, square) in values.as_chunks::<SQUARE>().0.iter().enumerate().rev() {
                let rows = interleave(interleave(interleave(interleave(*square))));
                store_parts(rows, take, &mut out[number * SQUARE..]);
            }
        }
    }
}

/// Rows of at most `PADDED` bytes, of which one store holds several.
#[inline(always)]
fn transpose_short<C: Cpu, const PADDED: usize>(
    cpu: C,
    values: &[C::Vector],
    take: usize,
    out: &mut [u8],
) {
    let mut rows: [_; PADDED] = *values.first_chunk().expect("a whole square");
    for _ in 0..PADDED.ilog2() {
        rows = interleave(rows);
    }
    let kept = cpu.join(
        #[inline(always)]
        |_| WITHOUT_PADDING[take],
    );
    for vector in &mut rows {
        *vector = vector.look_up_repeating(kept);
    }
    store_parts(rows, 16 / PADDED * take, out);
}

/// A perfect shuffle of `N` × 16 bytes, in each part of the vectors. log₂ `N` of them transpose it.
#[inline(always)]
fn interleave<V: Vector, const N: usize>(vectors: [V; N]) -> [V; N] {
    let mut mixed = vectors;
    // For AVX-512 the optimiser doesn't unroll a loop here, and the vectors then go through memory.
    macro_rules! zip {
        ($($at:literal)*) => {$(
            if 2 * $at < N {
                [mixed[2 * $at], mixed[2 * $at + 1]] = vectors[$at].zip_u8(vectors[$at + N / 2]);
            }
        )*};
    }
    zip!(0 1 2 3 4 5 6 7);
    mixed
}
