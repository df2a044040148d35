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

#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests {
    /// The bytes of each mapping within `memory` that the system has marked for huge pages.
    fn advised_bytes(memory: &[u32]) -> Vec<usize> {
        let within = memory.as_ptr().addr()..=memory.as_ptr_range().end.addr();
        let (mut mapping, mut advised) = ([0; 2], Vec::new());
        for line in std::fs::read_to_string("/proc/self/smaps").unwrap().lines() {
            let mut ends = line
                .split(['-', ' '])
                .map(|end| usize::from_str_radix(end, 16));
            if let (Some(Ok(start)), Some(Ok(end))) = (ends.next(), ends.next()) {
                mapping = [start, end];
            }
            let is_advised = line.starts_with("VmFlags:") && line.contains(" hg");
            if is_advised && mapping.iter().all(|end| within.contains(end)) {
                advised.push(mapping[1] - mapping[0]);
            }
        }
        advised
    }

    #[test]
    fn a_long_row_asks_for_huge_pages_within_its_own_memory() {
        let permutations = crate::Permutations::builder(10_000_000).seed(1);
        let row = permutations.build().unwrap().row(0);
        if std::fs::exists("/sys/kernel/mm/transparent_hugepage").unwrap() {
            assert!(advised_bytes(&row).iter().sum::<usize>() > 35_000_000);
        }
    }
}
