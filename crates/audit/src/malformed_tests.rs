//! Long and malformed files end in an audit or a brief error.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Audit, Layout, audit_file, heat_map, text};

const HEADER: &str = "{ } ( ) [ ] , : ' 'descr': '<i8' '>f4' 'fortran_order': True False 'shape': 0 3 9223372036854775808";
const TEXT: &[&str] = &[
    "0", "1", "2", "1e999", "-", "nan", "x", "As", "Ann", "index", "9e15", " ", ",", "\"", "#",
    "\n", "\r", "[", "]", "array(", "(", "|", ";", "'", "\u{feff}",
];

fn audit_of(file: &[u8], size: Option<usize>) -> Result<Audit, yates_core::Error> {
    let layout = Layout {
        name: "file",
        size,
        deck: None,
        columns: None,
        max_rows: usize::MAX,
        inform: drop,
    };
    audit_file(file, layout)
}

fn assert_ends_well(file: &[u8]) {
    match audit_of(file, None) {
        Ok(audit) => {
            assert!(audit.evidence.table().rows as usize * audit.sample.len() <= file.len())
        }
        Err(error) => assert!(error.to_string().len() < 1000, "{error}"),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn npy_headers(
        pieces in prop::collection::vec(prop::sample::select(Vec::from_iter(HEADER.split(' '))), 1..5),
        times in prop_oneof![Just(1usize), 1..700usize],
        at: prop::sample::Index,
        order in "True|False",
    ) {
        let mut header = format!("{{'descr': '|u1', 'fortran_order': {order}, 'shape': (2, 2), }}");
        header.insert_str(at.index(header.len()), &pieces.concat().repeat(times));
        let len = (header.len() as u16).to_le_bytes();
        assert_ends_well(&[b"\x93NUMPY\x01\x00", &len[..], header.as_bytes(), &[0, 1, 1, 0]].concat());
    }

    #[test]
    fn small_tables(
        rows in prop::collection::vec(prop::collection::vec(prop::sample::select(TEXT), 0..9), 1..5),
        times in prop_oneof![Just(1usize), 1..150usize],
        size in prop::option::of(1..6usize),
    ) {
        let file: String = rows.iter().map(|row| row.join(" ") + "\n").collect();
        if let Ok(audit) = audit_of(file.repeat(times).as_bytes(), size) {
            let audits = [audit];
            let report = text(&audits) + &heat_map(&audits);
            assert!(!report.contains("NaN"), "{report}");
        }
    }

    #[test]
    fn any_text(pieces in prop::collection::vec(prop::sample::select(TEXT), 1..8), times in 1..10_000usize) {
        assert_ends_well(pieces.concat().repeat(times).as_bytes());
    }
}
