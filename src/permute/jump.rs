//! Step 2 of the format: the generator of any block, fast.
//!
//! A xoshiro step is a linear map `T` on 256 bits, so `n` steps are `p(T)` for the polynomial
//! `p = x^n` modulo `T`'s characteristic polynomial. rand_xoshiro's `jump_n` derives `p` anew on each
//! call, which costs as much as thousands of rows. Here the polynomials and the one-block jump are
//! tabulated on first use. Both shortcuts are tested equal to rand_xoshiro.

use std::array::from_fn;
use std::sync::LazyLock;

use rand_xoshiro::rand_core::{Rng, SeedableRng};

pub(super) type Generator = rand_xoshiro::Xoshiro256PlusPlus;

/// 256 bits, lowest first: a generator's state, or a polynomial's coefficients.
type Bits = [u64; 4];

/// The characteristic polynomial of xoshiro256, without its leading x^256.
const CHARACTERISTIC: Bits =
    [0x9d11_6f2b_b0f0_f001, 0x0280_002b_cefd_1a5e, 0x04b4_edcf_2625_9f85, 0x0003_c03c_3f3e_cb19];

/// `HEX_JUMPS[k][digit]` is the polynomial of `digit × 16^k` blocks.
static HEX_JUMPS: LazyLock<[[Bits; 16]; 32]> = LazyLock::new(|| {
    let mut unit = (0..128).fold([2, 0, 0, 0], |power, _| multiply(power, power));
    from_fn(|_| {
        let mut power = [1, 0, 0, 0];
        let powers = from_fn(|_| {
            let next = multiply(power, unit);
            std::mem::replace(&mut power, next)
        });
        unit = power;
        powers
    })
});

/// `NIBBLE_JUMPS[k][nibble]` is `jump()` of the state that is zero but for its `k`-th four bits.
static NIBBLE_JUMPS: LazyLock<Box<[[Bits; 16]; 64]>> = LazyLock::new(|| {
    let mut table = Box::new([[[0; 4]; 16]; 64]);
    for bit in 0..256 {
        let mut state = [0; 4];
        state[bit / 64] = 1 << (bit % 64);
        let mut generator = generator_of(state);
        generator.jump();
        let (images, weight) = (&mut table[bit / 4], 1 << (bit % 4));
        for lower in 0..weight {
            images[weight + lower] = xor(images[lower], state_of(&generator));
        }
    }
    table
});

/// The generator of a stream's block 0.
pub(super) fn origin(seed: u64, stream: u64) -> Generator {
    advance(Generator::seed_from_u64(seed), u128::from(stream) << 64)
}

/// The generator `blocks` calls of `jump()` later.
pub(super) fn advance(mut generator: Generator, mut blocks: u128) -> Generator {
    while blocks != 0 {
        let place = blocks.trailing_zeros() as usize / 4;
        generator = apply(HEX_JUMPS[place][(blocks >> (4 * place)) as usize % 16], generator);
        blocks &= !(15 << (4 * place));
    }
    generator
}

/// The generator of the next block: `jump()`, as the sum of what it does to each part of the state.
#[inline(always)]
pub(super) fn next_block(generator: &Generator) -> Generator {
    let mut sum = [0; 4];
    for (word, tables) in state_of(generator).into_iter().zip(NIBBLE_JUMPS.as_chunks::<16>().0) {
        for (place, images) in tables.iter().enumerate() {
            sum = xor(sum, images[(word >> (4 * place)) as usize % 16]);
        }
    }
    generator_of(sum)
}

fn apply(polynomial: Bits, mut generator: Generator) -> Generator {
    let mut sum = [0; 4];
    for mask in coefficient_masks(polynomial) {
        sum = xor(sum, state_of(&generator).map(|word| word & mask));
        generator.next_u64();
    }
    generator_of(sum)
}

fn multiply(left: Bits, mut right: Bits) -> Bits {
    let mut sum = [0; 4];
    for mask in coefficient_masks(left) {
        sum = xor(sum, right.map(|word| word & mask));
        let overflow = (right[3] >> 63).wrapping_neg();
        let times_x = from_fn(|at| right[at] << 1 | if at > 0 { right[at - 1] >> 63 } else { 0 });
        right = xor(times_x, CHARACTERISTIC.map(|word| word & overflow));
    }
    sum
}

/// All ones for each coefficient that is set. Masks, since a branch on them would be a coin toss.
fn coefficient_masks(polynomial: Bits) -> impl Iterator<Item = u64> {
    (0..256).map(move |bit| (polynomial[bit / 64] >> (bit % 64) & 1).wrapping_neg())
}

#[inline(always)]
fn xor(left: Bits, right: Bits) -> Bits {
    from_fn(|at| left[at] ^ right[at])
}

#[inline(always)]
fn state_of(generator: &Generator) -> Bits {
    bytemuck::cast::<_, Bits>(generator.state()).map(u64::from_le)
}

#[inline(always)]
fn generator_of(state: Bits) -> Generator {
    Generator::from_seed(bytemuck::cast(state.map(u64::to_le)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeking_equals_jump_n() {
        let mut random = Generator::seed_from_u64(1);
        let edges = [(0, 0), (0, 1), (1, 0), (u64::MAX, u64::MAX)];
        let others: Vec<_> = (0..200).map(|n| (random.next_u64() >> (n % 64), random.next_u64())).collect();
        for (seed, (block, stream)) in (0..).zip(edges.into_iter().chain(others)) {
            let mut expected = Generator::seed_from_u64(seed);
            expected.jump_n(&[0, 0, block, stream]);
            assert_eq!(advance(origin(seed, stream), block.into()), expected);
        }
    }

    #[test]
    fn next_block_equals_jump() {
        let mut generator = Generator::seed_from_u64(2);
        for _ in 0..1000 {
            let next = next_block(&generator);
            generator.jump();
            assert_eq!(next, generator);
        }
    }
}
