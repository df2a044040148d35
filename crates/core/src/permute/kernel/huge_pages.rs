//! Asking the system for huge pages, which it gives only on request under most settings of Linux.

/// Is to be called before `memory` is written, and only if all of it will be. A fault then brings 2 MiB instead of
/// 4 KiB, and swaps all over a row miss the TLB less often.
#[cfg(target_os = "linux")]
pub(super) fn ask_for_huge_pages<T>(memory: &mut [T]) {
    const PAGE_BYTES: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let unaligned = start.addr().wrapping_neg() % PAGE_BYTES;
    let bytes = size_of_val(memory).saturating_sub(unaligned) / PAGE_BYTES * PAGE_BYTES;
    if bytes > 0 {
        // SAFETY: these pages lie within `memory`, and the advice changes no content. A refusal does no harm.
        unsafe { libc::madvise(start.add(unaligned).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn ask_for_huge_pages<T>(_: &mut [T]) {}
