//! Everything in the released proto file is still there, with its name, number and type.

use std::collections::BTreeSet;

use prost_types::DescriptorProto;

fn fields(prefix: &str, message: &DescriptorProto, facts: &mut BTreeSet<String>) {
    let name = format!("{prefix}.{}", message.name());
    for field in &message.field {
        let kind = (
            field.label(),
            field.proto3_optional(),
            field.r#type(),
            field.type_name(),
        );
        facts.insert(format!(
            "{name}.{} = {}: {kind:?}",
            field.name(),
            field.number()
        ));
    }
    for nested in &message.nested_type {
        fields(&name, nested, facts);
    }
}

/// One line for each field, enum value and method.
fn facts(path: &str) -> BTreeSet<String> {
    let file = protox::compile([path], [env!("CARGO_MANIFEST_DIR")])
        .unwrap()
        .file
        .remove(0);
    let (package, mut facts) = (file.package(), BTreeSet::new());
    for message in &file.message_type {
        fields(package, message, &mut facts);
    }
    for each in &file.enum_type {
        facts.extend(
            each.value
                .iter()
                .map(|value| format!("{package}.{}: {value:?}", each.name())),
        );
    }
    for service in &file.service {
        facts.extend(
            service
                .method
                .iter()
                .map(|method| format!("{package}.{}: {method:?}", service.name())),
        );
    }
    facts
}

#[test]
fn nothing_released_is_gone_or_changed() {
    let released = facts("tests/released/manual-0.2.0/yates.proto");
    let today = facts("proto/yates/v1/yates.proto");
    assert!(
        released
            .iter()
            .any(|fact| fact.contains("TallyResponse.commitment"))
    );
    assert_eq!(Vec::from_iter(released.difference(&today)), [""; 0]);
}
