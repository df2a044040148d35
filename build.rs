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
    tonic_prost_build::configure()
        .bytes(".")
        .type_attribute(".", "#[non_exhaustive]")
        // These can hold a key, so `src/grpc/debug.rs` prints them.
        .skip_debug(
            ["PermuteRequest", "PermuteResponse", "DealRequest", "DealResponse"]
                .map(|name| format!(".yates.v1.{name}")),
        )
        .compile_fds(compiler.file_descriptor_set())?;
    Ok(())
}

#[cfg(not(feature = "grpc"))]
fn main() {}
