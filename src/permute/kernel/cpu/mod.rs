//! Everything that depends on the instruction set.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub mod vector;

/// Runs `work` compiled for the best instructions that this CPU has. It must be inlined to gain.
#[inline(always)]
pub fn tuned<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if let Some(cpu) = vector::Cpu::detect() {
        return cpu.run(work);
    }
    work()
}

/// `value`, hidden from the optimiser at no cost. Left to itself, it gives every bound of an unrolled
/// group a counter of its own, runs out of registers, and halves the speed.
#[inline(always)]
#[allow(unused_mut)]
pub fn opaque(mut value: usize) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly is only a comment.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(nomem, nostack, preserves_flags));
    }
    value
}

/// Starts to bring `address` into the cache, where the CPU has a way to.
#[inline(always)]
#[allow(unused_variables)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint, harmless at any address, and SSE is part of x86-64.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
}
