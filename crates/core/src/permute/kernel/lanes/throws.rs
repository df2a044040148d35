//! Rolling the dice of a vector's rows at once, in 16-bit lanes.
//!
//! A word is four 16-bit limbs. Multiplying it by the product of a few bounds rolls all their dice
//! in one throw: what overflows 64 bits is a number whose mixed-radix digits are those dice.

use crate::permute::dice::Group;
use crate::permute::kernel::cpu::vector::{Cpu, Vector};

/// The throws of each group.
pub(super) struct Throws(Vec<Vec<Throw>>);

struct Throw {
    product: u16,
    /// The slot whose die is the leading digit.
    leading: usize,
    /// The other digits, leading first.
    digits: Vec<Digit>,
}

/// Divides by `bound` with a multiply and a shift.
struct Digit {
    slot: usize,
    bound: u16,
    reciprocal: u16,
    shift: u16,
}

impl Digit {
    /// `None` if the division would be inexact for some number below `limit`, or that overflows a lane.
    fn new(slot: usize, bound: usize, limit: usize) -> Option<Self> {
        let shift = (bound - 1).ilog2();
        let scale = 1usize << (16 + shift);
        let reciprocal = scale.div_ceil(bound);
        let exact = limit <= u16::MAX.into() && (limit - 1) * (reciprocal * bound - scale) < scale;
        exact.then_some(Self {
            slot,
            bound: bound as u16,
            reciprocal: reciprocal as u16,
            shift: shift as u16,
        })
    }
}

impl Throws {
    /// `place` gives a position's slot and bound.
    pub fn new(groups: &[Group], place: impl Fn(usize) -> (usize, usize)) -> Self {
        let throws_of = |group: &Group| {
            let mut throws: Vec<Throw> = Vec::new();
            // A die with one face changes neither the word nor its target.
            for (slot, bound) in group
                .positions()
                .map(&place)
                .filter(|&(_, bound)| bound > 1)
            {
                if let Some(throw) = throws.last_mut()
                    && let Some(digit) = Digit::new(slot, bound, usize::from(throw.product) * bound)
                {
                    throw.product *= digit.bound;
                    throw.digits.push(digit);
                } else {
                    throws.push(Throw {
                        product: bound as u16,
                        leading: slot,
                        digits: Vec::new(),
                    });
                }
            }
            throws
        };
        Self(groups.iter().map(throws_of).collect())
    }

    /// Sets `targets` to `slots` plus the dice. Each group's words start `stride` after the last's. It
    /// stops at the first throw for a slot from `end` on.
    #[inline(always)]
    pub fn roll<C: Cpu>(
        &self,
        cpu: C,
        words: &[u64],
        stride: usize,
        end: usize,
        slots: &[C::Vector],
        targets: &mut [C::Vector],
    ) {
        // If the optimiser sees that this is 1, it finds each carry in four steps instead of three.
        let one = std::hint::black_box(cpu.shorts(1));
        // One bounds check then serves both.
        let slots = &slots[..targets.len()];
        for (group, throws) in self.0.iter().enumerate() {
            let words = &words[group * stride..][..C::Vector::BYTES];
            let mut left = limbs(cpu, words, 0);
            let mut right = limbs(cpu, words, 8);
            for throw in throws {
                if throw.leading >= end {
                    return;
                }
                let product = cpu.shorts(throw.product);
                let mut numbers = [
                    multiply(&mut left, product, one),
                    multiply(&mut right, product, one),
                ];
                for digit in throw.digits.iter().rev() {
                    let bound = cpu.shorts(digit.bound);
                    let reciprocal = cpu.shorts(digit.reciprocal);
                    let mut dice = numbers;
                    for (number, die) in numbers.iter_mut().zip(&mut dice) {
                        *number = number.mul_high_u16(reciprocal).shift_right_u16(digit.shift);
                        *die = die.sub_u16(number.mul_low_u16(bound));
                    }
                    targets[digit.slot] = slots[digit.slot].add_u8(dice[0].narrow(dice[1]));
                }
                targets[throw.leading] = slots[throw.leading].add_u8(numbers[0].narrow(numbers[1]));
            }
        }
    }
}

/// The limbs, lowest first, of the 8 words from `from` on in every 16. This is the order in which
/// narrowing two such sets restores the order of the rows.
#[inline(always)]
fn limbs<C: Cpu>(cpu: C, words: &[u64], from: usize) -> [C::Vector; 4] {
    let pairs = &words.as_chunks::<2>().0[from / 2..];
    let mut limbs = [cpu.bytes(0); 4];
    for (at, limb) in limbs.iter_mut().enumerate() {
        *limb = cpu.join(
            #[inline(always)]
            |part| bytemuck::cast(pairs[at + 8 * part]),
        );
    }
    // Three perfect shuffles transpose 8 words of 4 limbs.
    for _ in 0..3 {
        let [a, b] = limbs[0].zip_u16(limbs[2]);
        let [c, d] = limbs[1].zip_u16(limbs[3]);
        limbs = [a, b, c, d];
    }
    limbs
}

/// Multiplies each word by `factor`, and returns what overflows 64 bits.
#[inline(always)]
fn multiply<V: Vector>(limbs: &mut [V; 4], factor: V, one: V) -> V {
    let mut carry = limbs[0].mul_high_u16(factor);
    limbs[0] = limbs[0].mul_low_u16(factor);
    for limb in &mut limbs[1..] {
        let high = limb.mul_high_u16(factor);
        *limb = limb.mul_low_u16(factor).add_u16(carry);
        // The sum wrapped exactly if it came out below the carry.
        let wrapped = carry.saturating_sub_u16(*limb).min_u16(one);
        carry = high.add_u16(wrapped);
    }
    carry
}
