//! Generates the gRPC code with protox, so that building needs no protoc.

#[cfg(feature = "grpc")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut compiler = protox::Compiler::new(["proto"])?;
    // The comments are what `grpcurl describe` prints.
    compiler.include_source_info(true).open_file("yates/v1/yates.proto")?;
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out_dir.join("descriptors.bin"), compiler.encode_file_descriptor_set())?;
    // New fields must not break programs that build messages, so those start from `default()`.
    let with_keys = ["PermuteRequest", "PermuteResponse", "DealRequest", "DealResponse", "TallyResponse"];
    prost_build::Config::new()
        .bytes(["."])
        .type_attribute(".", "#[non_exhaustive]")
        // `src/grpc/debug.rs` prints these without the key.
        .skip_debug(with_keys.map(|name| format!(".yates.v1.{name}")))
        .service_generator(Box::new(Stubs))
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}

/// The client gets every method. The server's trait keeps the two that it was released with, since another
/// would break each program that implements it. Our own server doesn't use it.
#[cfg(feature = "grpc")]
struct Stubs;

#[cfg(feature = "grpc")]
impl prost_build::ServiceGenerator for Stubs {
    fn generate(&mut self, service: prost_build::Service, code: &mut String) {
        let mut released = service.clone();
        released.methods.retain(|method| ["Permute", "Deal"].contains(&&*method.proto_name));
        let builder = tonic_prost_build::configure;
        for (builder, service) in
            [(builder().build_server(false), service), (builder().build_client(false), released)]
        {
            let mut generator = builder.service_generator();
            generator.generate(service, code);
            generator.finalize(code);
        }
    }
}

#[cfg(not(feature = "grpc"))]
fn main() {}
