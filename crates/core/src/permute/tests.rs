//! Every kernel against the reference, and the reference against the known answers.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::kernel::{Kernel, Shape};
use super::reference::{Shuffle, chacha_words, xoshiro_words};
use super::strata::Strata;
use crate::rows::{Width, unpack, with_width};
use crate::words::{AnyGenerator, ChaCha, Xoshiro};
use crate::workspace::{Scratch, Stop};

fn assert_kernels_agree(request: &Shuffle, seed: u64, start: u64, count: u64) {
    let indexes = start..start + count;
    let stream = seed.rotate_left(7);
    let expected = request.rows(indexes.clone(), |block| xoshiro_words(seed, stream, block));
    assert_kernels_give(
        &expected.concat(),
        request,
        &AnyGenerator::Xoshiro(Xoshiro::origin(seed, stream)),
        start,
    );

    let bytes = [seed as u8; 32];
    let salt = seed.to_string();
    let key = format!("yates-secret-{}", hex::encode(bytes))
        .parse()
        .unwrap();
    let expected = request.rows(indexes, |block| {
        chacha_words(bytes, &salt, stream, request.size, block)
    });
    let origin = AnyGenerator::ChaCha(ChaCha::origin(&key, &salt, stream, request.size));
    assert_kernels_give(&expected.concat(), request, &origin, start);
}

fn assert_kernels_give(expected: &[u32], request: &Shuffle, origin: &AnyGenerator, start: u64) {
    // Shared, so that each kernel meets what another left there.
    let scratch = Scratch::default();
    let shape = Shape {
        size: request.size as usize,
        take: request.take as usize,
        first: request.first,
    };
    let narrowest = Width::holding((request.first + (request.size - 1)).into());
    let widths = [Width::One, Width::Two, Width::Four, Width::Eight];
    let strata = request
        .strata
        .as_deref()
        .map(|labels| Arc::new(Strata::new(labels).unwrap()));
    // The swaps kernel suits even billions of items, but needs an array of them.
    let affordable = |kernel: &Kernel| shape.size <= 1 << 22 || kernel.name() != "swaps";
    let mut kernels = Kernel::with_vectors(shape, strata.as_ref());
    kernels.extend(Kernel::without_vectors(shape, strata.as_ref()).filter(affordable));
    for kernel in kernels {
        for width in widths.into_iter().filter(|&width| width >= narrowest) {
            let mut out = vec![0xaa; expected.len() * width.bytes()];
            kernel
                .write(origin, start, width, &mut out, scratch.workspace())
                .unwrap();
            let rows: Vec<_> = with_width!(width, N => out.as_chunks::<N>().0.iter().copied().map(unpack).collect());
            assert!(
                rows == expected,
                "{}, {width:?}, from {start} of {request:?}",
                kernel.name()
            );
        }
    }
}

#[test]
fn the_reference_gives_the_known_answers() {
    let files = [
        include_str!("../../../../tests/data/vectors.json"),
        include_str!("../../../../tests/data/vectors-2.json"),
    ];
    let files: [serde_json::Value; 2] = files.map(|text| serde_json::from_str(text).unwrap());
    let mut checked = 0;
    for case in files
        .iter()
        .flat_map(|vectors| vectors["permute"].as_array().unwrap())
    {
        let Some(rows) = case.get("rows") else {
            continue;
        };
        let field = |name: &str, default| case["request"][name].as_u64().unwrap_or(default);
        let size = field("size", 0);
        let request = Shuffle {
            size: size as u32,
            take: field("take", size) as u32,
            first: field("first", 0) as u32,
            strata: serde_json::from_value(case["request"]["strata"].clone()).unwrap(),
        };
        let start = field("start", 0);
        let indexes = start..start + field("count", 1);
        let stream = field("stream", 0);
        let found = match case["request"]["key"].as_str() {
            None => request.rows(indexes, |block| {
                xoshiro_words(field("seed", 0), stream, block)
            }),
            Some(key) => {
                let key = hex::FromHex::from_hex(&key["yates-secret-".len()..]).unwrap();
                let salt = case["request"]["salt"].as_str().unwrap_or_default();
                request.rows(indexes, |block| {
                    chacha_words(key, salt, stream, request.size, block)
                })
            }
        };
        assert_eq!(&serde_json::json!(found), rows);
        checked += 1;
    }
    assert!(checked >= 30);
}

/// Without this, the tests below could pass without ever running the vector kernel.
#[test]
fn every_back_end_that_the_cpu_has_contends_and_for_long_rows_swapping_too() {
    let is_set = |variable| std::env::var_os(variable).is_some();
    let mut expected: Vec<&str> = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        let has_avx512 = is_x86_feature_detected!("avx512bw") && !is_set("YATES_NO_AVX512");
        expected.extend(has_avx512.then_some("AVX-512"));
        expected.extend(is_x86_feature_detected!("avx2").then_some("AVX2"));
    }
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    expected.push("NEON");
    expected.retain(|_| !is_set("YATES_NO_VECTOR"));
    expected.push("swaps");
    let shape = Shape {
        size: 200,
        take: 200,
        first: 0,
    };
    let candidates = Kernel::candidates(shape, None);
    assert_eq!(
        Vec::from_iter(candidates.iter().map(Kernel::name)),
        expected
    );
}

#[test]
fn kernels_agree_at_every_size_of_the_lanes() {
    for size in 1..=260 {
        assert_kernels_agree(
            &Shuffle {
                size,
                take: size,
                ..Default::default()
            },
            size.into(),
            29,
            70,
        );
    }
}

#[test]
fn kernels_agree_where_the_groups_change_length() {
    for size in [
        1026, 4098, 32_768, 32_769, 32_770, 32_771, 32_772, 1_048_577, 1_048_578, 1_048_581,
    ] {
        assert_kernels_agree(
            &Shuffle {
                size,
                take: size,
                ..Default::default()
            },
            0,
            1,
            1,
        );
    }
    for size in (1 << 30) + 95..(1 << 30) + 100 {
        assert_kernels_agree(
            &Shuffle {
                size,
                take: 200,
                ..Default::default()
            },
            0,
            0,
            2,
        );
    }
}

#[test]
fn kernels_agree_on_long_rows() {
    for (size, take) in [
        (1 << 18, 1 << 18),
        ((1 << 18) + 1, (1 << 18) + 1),
        (1 << 21, 1 << 21),
        ((1 << 21) + 1, 300_000),
        (3_000_000, 1),
        (3_000_000, 65),
    ] {
        assert_kernels_agree(
            &Shuffle {
                size,
                take,
                first: 1,
                ..Default::default()
            },
            0,
            1,
            1,
        );
    }
}

#[test]
fn kernels_agree_where_sparse_targets_often_collide() {
    for (size, take) in [
        (32_769, 4000),
        (65_536, 8191),
        (1_000_000, 70_000),
        (u32::MAX, 200_000),
    ] {
        assert_kernels_agree(
            &Shuffle {
                size,
                take,
                ..Default::default()
            },
            1,
            0,
            2,
        );
    }
}

#[test]
fn a_raised_stop_leaves_a_long_row_unfinished() {
    let size = 1 << 21;
    let stop = Stop::default();
    stop.raise();
    let scratch = Scratch::default();
    let workspace = scratch.workspace_until(&stop);
    let halves = Arc::new(Strata::new(&Vec::from_iter((0..size as u32).map(|at| at % 2))).unwrap());
    for (take, strata) in [(size, None), (size / 16, None), (size, Some(&halves))] {
        let mut out = vec![0; 4 * take];
        let shape = Shape {
            size,
            take,
            first: 1,
        };
        let kernel = &Kernel::candidates(shape, strata)[0];
        assert!(
            kernel
                .write(
                    &AnyGenerator::Xoshiro(Xoshiro::origin(1, 0)),
                    0,
                    Width::Four,
                    &mut out,
                    workspace
                )
                .is_err()
        );
        assert!(out.ends_with(&[0; 4]));
    }
}

fn requests() -> impl Strategy<Value = Shuffle> {
    let sizes = prop_oneof![
        1..=256u32,
        257..=5000u32,
        5000..=100_000u32,
        100_000..=u32::MAX
    ];
    sizes.prop_flat_map(|size| {
        let longest = if size <= 100_000 { size } else { 300 };
        let takes = prop_oneof![Just(longest), 1..=longest, 1..=size.min(70)];
        let highest = u32::MAX - (size - 1);
        let firsts = prop_oneof![0..=1u32, Just(256u32.saturating_sub(size)), Just(highest)];
        (takes, firsts).prop_map(move |(take, first)| Shuffle {
            size,
            take,
            first,
            strata: None,
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn kernels_agree_with_strata(
        mut labels in (1..200u32).prop_flat_map(|kinds| prop::collection::vec(0..=kinds * kinds / 200, 1..=300)),
        contiguous: bool,
        take in prop::option::of(any::<prop::sample::Index>()),
        first in 0..2u32,
        seed: u64,
    ) {
        if contiguous {
            labels.sort();
        }
        let size = labels.len() as u32;
        let take = take.map_or(labels.len(), |take| 1 + take.index(labels.len())) as u32;
        assert_kernels_agree(&Shuffle { size, take, first, strata: Some(labels) }, seed, 65_536 - 35, 45);
    }

    #[test]
    fn kernels_agree(request in requests(), seed: u64, block in 0..1u64 << 40, before in 0..100u64, count in 0..150u64) {
        // A multiple of 65536 starts a block at every size.
        let start = (block << 16).saturating_sub(before);
        assert_kernels_agree(&request, seed, start, count.min(1 + 50_000 / u64::from(request.take)));
    }
}
