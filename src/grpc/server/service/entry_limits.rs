//! Refusing a request with too many entries before it is decoded. An empty hand has 2 bytes on the wire, and 32 in
//! memory.

use std::sync::LazyLock;

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use prost_reflect::{DescriptorPool, MessageDescriptor};
use yates_core::require;

use crate::Error;
use crate::grpc::server::reflection::OUR_DESCRIPTORS;

/// Each list of messages or texts, and the entries that no valid request goes beyond.
const LIMITS: [(&str, usize); 7] = [
    ("hands", 1000),
    ("give", 1000),
    ("ranges", 1000),
    ("deck", 100_000),
    ("averages", 1000),
    ("frequencies", 1000),
    ("expressions", 2000),
];

/// So few bytes can't pass any of those.
const HARMLESS_BYTES: usize = 2000;

static POOL: LazyLock<DescriptorPool> =
    LazyLock::new(|| DescriptorPool::decode(OUR_DESCRIPTORS).expect("the build made them"));

/// `bytes` may be only the start of a request for `method`. What is malformed is left for the decoder to refuse.
pub(super) fn check_entries(method: &str, bytes: &[u8]) -> Result<(), Error> {
    if bytes.len() <= HARMLESS_BYTES {
        return Ok(());
    }
    count_entries(&request_of(method), bytes, &mut [0; LIMITS.len()])
}

fn request_of(method: &str) -> MessageDescriptor {
    let message = POOL.get_message_by_name(&format!("yates.v1.{method}Request"));
    message.expect("each method has its request")
}

fn count_entries(
    message: &MessageDescriptor,
    mut bytes: &[u8],
    counts: &mut [usize],
) -> Result<(), Error> {
    while let Some((number, content)) = next_delimited_field(&mut bytes) {
        let Some(field) = message.get_field(number) else {
            continue;
        };
        if let Some(list) = LIMITS.iter().position(|&(name, _)| name == field.name()) {
            let (name, limit) = LIMITS[list];
            counts[list] += 1;
            require!(
                counts[list] <= limit,
                if name == "expressions" {
                    "frequencies"
                } else {
                    name
                },
                "the request has {} or more entries of {name}, but may have at most {limit}",
                counts[list]
            );
        }
        if let Some(inner) = field.kind().as_message() {
            count_entries(inner, content, counts)?;
        }
    }
    Ok(())
}

/// The number of the next field that has a length, and as much of its content as there is.
fn next_delimited_field<'a>(bytes: &mut &'a [u8]) -> Option<(u32, &'a [u8])> {
    while !bytes.is_empty() {
        let (number, wire_type) = decode_key(bytes).ok()?;
        if wire_type == WireType::LengthDelimited {
            let len = decode_varint(bytes).ok()?.min(bytes.len() as u64);
            return Some((number, bytes.split_off(..len as usize)?));
        }
        skip_field(wire_type, number, bytes, DecodeContext::default()).ok()?;
    }
    None
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::grpc::proto::{DealRequest, FrequencySpec, TallyRequest};
    use crate::grpc::server::service::METHODS;
    use crate::request::{DealSpec, Request, TallySpec};

    #[test]
    fn every_list_but_that_of_numbers_has_a_limit() {
        let mut messages = Vec::from(METHODS.map(request_of));
        while let Some(message) = messages.pop() {
            for field in message.fields() {
                let needs_limit = field.is_map() || field.is_list() && !field.is_packed();
                let has_limit = LIMITS.iter().any(|&(name, _)| name == field.name());
                assert_eq!(has_limit, needs_limit, "{}", field.full_name());
                messages.extend(field.kind().as_message().cloned());
            }
        }
    }

    #[test]
    fn the_limits_are_those_of_valid_requests() {
        let is_valid = |list: &str, entries: usize| {
            let mut deals = DealSpec::new("deck");
            match list {
                "hands" => {
                    deals.decks = Some(100);
                    deals.hands = Vec::from_iter((0..entries).map(|hand| (format!("h{hand}"), 1)));
                }
                "deck" => deals.deck = vec![("Forest".into(), 1); entries],
                _ => {}
            }
            let mut tally = TallySpec::new(deals);
            match list {
                "averages" => tally.averages = vec!["1".into(); entries],
                "frequencies" => tally.frequencies = vec![vec!["1".into()]; entries],
                _ => tally.averages.push("1".into()),
            }
            let mut request = Request::new(tally);
            request.span.count = Some(1);
            request.validate().is_ok()
        };
        let limit = |list| LIMITS.iter().find(|&&(name, _)| name == list).unwrap().1;
        for list in ["hands", "deck", "averages", "frequencies"] {
            assert!(is_valid(list, limit(list)), "{list}");
            assert!(!is_valid(list, limit(list) + 1), "{list}");
        }
        // A hand is given cards or a range at most once, and a frequency has at most two expressions.
        assert_eq!([limit("give"), limit("ranges")], [limit("hands"); 2]);
        assert_eq!(limit("expressions"), 2 * limit("frequencies"));
    }

    #[test]
    fn one_entry_too_many_is_found_at_any_depth_and_in_a_part_of_the_request() {
        let with = |hands, cards, expressions| TallyRequest {
            deals: Some(DealRequest {
                seed: Some(1),
                hands: vec![Default::default(); hands],
                deck: vec![Default::default(); cards],
                ..Default::default()
            }),
            frequencies: vec![FrequencySpec {
                expressions: vec![String::new(); expressions],
            }],
            ..Default::default()
        };
        let blamed = |bytes: &[u8]| match check_entries("Tally", bytes) {
            Err(Error::Invalid { field, .. }) => Some(field),
            _ => None,
        };
        for (request, field) in [
            (with(1000, 100_000, 2000), None),
            (with(1001, 0, 0), Some("hands")),
            (with(0, 100_001, 0), Some("deck")),
            (with(0, 0, 2001), Some("frequencies")),
        ] {
            assert_eq!(blamed(&request.encode_to_vec()), field);
        }
        assert_eq!(
            blamed(&with(9999, 0, 0).encode_to_vec()[..2048]),
            Some("hands")
        );
        // Parts of one message are merged.
        assert_eq!(
            blamed(&with(600, 0, 0).encode_to_vec().repeat(2)),
            Some("hands")
        );
    }
}
