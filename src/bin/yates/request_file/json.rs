//! A request file as JSON, by the descriptors of its proto file.
//!
//! Readers of JSON differ on repeated members, large numbers and the like. A dealer could choose among their
//! readings after seeing the salt, so all such text is refused here.

use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;
use std::sync::LazyLock;

use prost_reflect::{DescriptorPool, DynamicMessage, Kind, MessageDescriptor};
use serde_core::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use yates_core::text::{excerpt, without_keys};

use super::schema::{RequestFile, VERSION};
use crate::formats::safe_to_show;

static DESCRIPTOR: LazyLock<MessageDescriptor> = LazyLock::new(|| {
    let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/request_file/descriptors.bin"));
    let pool = DescriptorPool::decode(&bytes[..]).expect("the build made them");
    let message = pool.get_message_by_name("yates.file.v1.RequestFile");
    message.expect("the proto file has it")
});

/// From here on, JavaScript rounds whole numbers.
const LEAST_UNSAFE_NUMBER: u64 = 1 << 53;

/// The largest valid request has about 300,000: three for each card of a deck.
const MAX_VALUES: usize = 400_000;

pub(super) fn write(file: &RequestFile) -> String {
    let json = serde_json::to_string_pretty(&dynamic(file)).expect("every field has a JSON form");
    safe_to_show(&json) + "\n"
}

/// The same text each time, though the message's maps have no order.
pub(super) fn write_sorted(file: &RequestFile) -> String {
    let mut value = serde_json::to_value(dynamic(file)).expect("every field has a JSON form");
    value.sort_all_objects();
    value.to_string()
}

fn dynamic(file: &RequestFile) -> DynamicMessage {
    let mut message = DynamicMessage::new(DESCRIPTOR.clone());
    message
        .transcode_from(file)
        .expect("both come from one proto file");
    message
}

pub(super) fn read(text: &[u8]) -> Result<RequestFile, String> {
    let not_json = |error| format!("it is no request file, since it isn't JSON: {error}");
    let scan = Scan {
        values: &Cell::new(0),
        is_in_strata: false,
    };
    match scan.deserialize(&mut serde_json::Deserializer::from_slice(text)) {
        Err(error) if error.is_data() => return Err(error.to_string()),
        scanned => scanned.map_err(not_json)?,
    }
    let mut value: Value = serde_json::from_slice(text).map_err(not_json)?;
    // A later version may have other members.
    let version = version_of(&value)?;
    check_message(&value, &DESCRIPTOR, "")?;
    let has_literal = ["/permute", "/deal", "/tally/deals", "/shuffle"]
        .iter()
        .any(|request| value.pointer(&format!("{request}/literal")).is_some());
    if version == 1 && has_literal {
        return Err(
            "the member literal needs \"yates\": 2, since version 1 is always literal".into(),
        );
    }
    if version == 1 && value.pointer("/shuffle/csv").is_some() {
        return Err("the member csv needs \"yates\": 2".into());
    }
    let strata = take_strata(&mut value);
    let message = DynamicMessage::deserialize(DESCRIPTOR.clone(), value)
        .map_err(|error| error.to_string())?;
    let mut file: RequestFile = message
        .transcode_to()
        .expect("both come from one proto file");
    if let Some(permute) = &mut file.permute {
        permute.strata = strata;
    }
    Ok(file)
}

/// There may be millions, and a dynamic message would take 56 bytes for each. They have been checked.
fn take_strata(file: &mut Value) -> Vec<u32> {
    let Some(Value::Array(labels)) = file.pointer_mut("/permute/strata") else {
        return Vec::new();
    };
    let number = |label: Value| label.as_u64().or_else(|| label.as_str()?.parse().ok());
    let numbers = std::mem::take(labels).into_iter().filter_map(number);
    numbers.map(|number| number as u32).collect()
}

fn version_of(file: &Value) -> Result<u64, String> {
    let Some(version) = file.get("yates") else {
        return Err(format!(
            "it is no request file, since it lacks \"yates\": {VERSION}"
        ));
    };
    match version.as_u64() {
        Some(number) if (1..=VERSION.into()).contains(&number) => Ok(number),
        Some(number) if number > u64::from(VERSION) => Err(format!(
            "it is of version {number}, but this yates reads only up to version {VERSION}: upgrade it"
        )),
        _ => Err(mismatch(
            version,
            "yates",
            &format!("a bare number from 1 to {VERSION}"),
        )),
    }
}

/// `prefix` leads from the top of the file to the members of `value`.
fn check_message(value: &Value, message: &MessageDescriptor, prefix: &str) -> Result<(), String> {
    for (name, member) in value.as_object().into_iter().flatten() {
        let path = format!("{prefix}{name}");
        if matches!(&**name, "key" | "salt") {
            return Err(format!(
                "it has {path}, but a request file never holds a key or a salt: give them to yates run, as \
                 --key-file and --salt"
            ));
        }
        let Some(field) = message.get_field_by_json_name(name) else {
            let names = message.fields().map(|field| field.json_name().to_owned());
            let known = Vec::from_iter(names.filter(|name| !matches!(&**name, "key" | "salt")));
            let (path, known) = (excerpt(&path), known.join(", "));
            return Err(format!(
                "the member {path} is unknown: the members there are {known}"
            ));
        };
        let kind = field.kind();
        match (member, kind.as_message()) {
            (Value::Object(entries), Some(entry)) if field.is_map() => {
                for (name, value) in entries {
                    require_no_key(name, &path)?;
                    let path = format!("{path}[{}]", excerpt(name));
                    check_value(value, &entry.map_entry_value_field().kind(), &path)?;
                }
            }
            (Value::Array(items), _) if field.is_list() => {
                for (number, item) in items.iter().enumerate() {
                    check_value(item, &kind, &format!("{path}[{number}]"))?;
                }
            }
            _ if field.is_map() => return Err(mismatch(member, &path, "an object")),
            _ if field.is_list() => return Err(mismatch(member, &path, "a list")),
            _ => check_value(member, &kind, &path)?,
        }
    }
    Ok(())
}

fn check_value(value: &Value, kind: &Kind, path: &str) -> Result<(), String> {
    let wrong = |wanted: &str| Err(mismatch(value, path, wanted));
    match (kind, value) {
        (Kind::Message(message), Value::Object(_)) => {
            check_message(value, message, &format!("{path}."))
        }
        (Kind::Message(_), _) => wrong("an object"),
        (Kind::String, Value::String(text)) => require_no_key(text, path),
        (Kind::String, _) => wrong("text in quotes"),
        (Kind::Bool, Value::Bool(_)) => Ok(()),
        (Kind::Bool, _) => wrong("true or false"),
        (Kind::Enum(names), Value::String(name)) if names.get_value_by_name(name).is_some() => {
            Ok(())
        }
        (Kind::Enum(names), _) => {
            let names = Vec::from_iter(names.values().map(|value| value.name().to_owned()));
            wrong(&format!("one of {}", names.join(", ")))
        }
        (Kind::Uint32, _) => check_number(value, u32::MAX.into(), path),
        (Kind::Uint64, _) => check_number(value, u64::MAX, path),
        _ => Err(format!("{path} has a type that no request file can hold")),
    }
}

fn check_number(value: &Value, most: u64, path: &str) -> Result<(), String> {
    let number = match value {
        Value::String(digits) => digits
            .parse()
            .ok()
            .filter(|number: &u64| number.to_string() == *digits),
        _ => value.as_u64(),
    };
    match number {
        Some(number @ LEAST_UNSAFE_NUMBER..) if value.is_number() && number <= most => Err(
            format!("{path} is {number}, which some readers would round: put it in quotes"),
        ),
        Some(number) if number <= most => Ok(()),
        _ => Err(mismatch(
            value,
            path,
            &format!("a whole number from 0 to {most}, in plain digits"),
        )),
    }
}

fn require_no_key(text: &str, path: &str) -> Result<(), String> {
    if without_keys(text) == text {
        Ok(())
    } else {
        Err(format!("{path} holds a key, which the file would publish"))
    }
}

fn mismatch(value: &Value, path: &str, wanted: &str) -> String {
    let shown = match value {
        Value::String(text) => excerpt(text),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "an object".into(),
        _ => value.to_string(),
    };
    format!("{path} is {shown}, but must be {wanted}")
}

/// A first pass over the text, which builds nothing. It refuses too many values, and a member that comes twice,
/// of which a parsed [`Value`] would keep only the last.
#[derive(Clone, Copy)]
struct Scan<'a> {
    values: &'a Cell<usize>,
    is_in_strata: bool,
}

impl Scan<'_> {
    fn count<E: de::Error>(self) -> Result<(), E> {
        self.values.set(self.values.get() + 1);
        if self.values.get() <= MAX_VALUES {
            return Ok(());
        }
        Err(E::custom(format!(
            "it may have {MAX_VALUES} values apart from the labels of strata, but there is one more"
        )))
    }
}

impl<'de> DeserializeSeed<'de> for Scan<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?))*) => {$(
        fn $method<E: de::Error>(self $(, _: $kind)?) -> Result<(), E> {
            if self.is_in_strata { Ok(()) } else { self.count() }
        }
    )*};
}

impl<'de> Visitor<'de> for Scan<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any JSON")
    }

    accept!(visit_unit() visit_bool(bool) visit_u64(u64) visit_i64(i64) visit_f64(f64) visit_str(&str));

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.count()?;
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<(), A::Error> {
        self.count()?;
        let mut names = HashSet::new();
        while let Some(name) = members.next_key::<String>()? {
            self.is_in_strata = name == "strata";
            if let Some(name) = names.replace(name) {
                let message = format!("the member {} is repeated", excerpt(&name));
                return Err(de::Error::custom(message));
            }
            members.next_value_seed(self)?;
        }
        Ok(())
    }
}
